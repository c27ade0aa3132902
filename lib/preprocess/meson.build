library_sources += files('fit.c', 'pixel_sink.c', 'preprocess.c')

library_sources += files('fp_mode.c')

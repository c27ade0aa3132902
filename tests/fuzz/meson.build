# `./dev fuzz` builds these with Clang. Target NAME is NAME.c, and this gives its dependencies.
fuzzers = {
  'api': declare_dependency(sources: files('arguments.c', 'buffers.c'),
                            link_args: ['-Wl,--wrap=aligned_alloc', '-Wl,--wrap=calloc'],
                            dependencies: quern_internal_dep),
}
if have_command
  fuzzers += {'readers': [npy_dep, quern_codec_internal_dep]}
endif

foreach name, deps : fuzzers
  executable('fuzz_' + name, name + '.c',
    dependencies: deps,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endforeach

library_sources += files(
  'cpu.c',
  'kernels.c',
  'scalar/unfold.c',
)

# Compiled once per tier, against the headers in that tier's folder.
lane_sources = files(
  'lanes/install.c',
  'lanes/unfold.c',
)

tiers = []
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mfma', '-mf16c']
  tiers += {'name': 'avx2', 'folder': 'avx2', 'flags': avx2_flags}
endif

tier_objects = []
foreach tier : tiers
  tier_objects += static_library('quern_' + tier['name'], lane_sources,
    c_args: tier['flags'] + ['-DTIER=' + tier['name']],
    include_directories: [public_include, private_include, include_directories(tier['folder'])],
    gnu_symbol_visibility: 'hidden',
    pic: true).extract_all_objects(recursive: false)
endforeach

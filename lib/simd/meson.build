library_sources += files(
  'cpu.c',
  'kernels.c',
  'convolution/reference.c',
  'copy/choose.c',
  'copy/reference.c',
  'copy/strided.c',
  'fold/reference.c',
  'pixels/choose.c',
  'pixels/reference.c',
  'two_tap/choose.c',
  'two_tap/reference.c',
)

# Compiled once per tier, against the headers in that tier's folder. VBMI and VNNI change only the
# first group, which picks or multiplies single bytes.
byte_sources = files(
  'install.c',
  'convolution/convolve_bytes.c',
  'two_tap/blend_corners.c',
  'two_tap/blend_float.c',
  'two_tap/blend_int16.c',
  'two_tap/blend_q10.c',
  'two_tap/blend_q6.c',
  'two_tap/gather.c',
  'two_tap/nearest.c',
  'copy/shuffles.c',
)
vector_sources = byte_sources + files(
  'convolution/bands.c',
  'two_tap/blend_64.c',
  'convolution/convolve_floats.c',
  'pixels/alpha.c',
  'pixels/cast.c',
  'pixels/normalize.c',
  'copy/copies.c',
  'fold/sums.c',
)

tiers = []
if host_machine.cpu_family() == 'x86_64'
  # Without SSE4.1 there is no shuffle of bytes, and no product of 32 bits.
  tiers += {'name': 'portable', 'folder': 'portable', 'flags': ['-msse4.1']}
  avx2_flags = ['-mavx2', '-mfma', '-mf16c']
  tiers += {'name': 'avx2', 'folder': 'avx2', 'flags': avx2_flags}
  avx512_flags = avx2_flags + ['-mavx512f', '-mavx512bw', '-mavx512vl', '-mavx512dq']
  # GCC parks pointers in the spare vector registers, and each move back takes a vector port.
  avx512_flags += cc.get_supported_arguments(
    '-mtune-ctrl=^inter_unit_moves_to_vec,^inter_unit_moves_from_vec')
  tiers += {'name': 'avx512', 'folder': 'avx512', 'flags': avx512_flags}
  tiers += {'name': 'avx512_vbmi', 'folder': 'avx512',
            'sources': byte_sources + files('convolution/quads.c'),
            'flags': avx512_flags + ['-mavx512vbmi', '-mavx512vnni', '-DONLY_BYTE_KERNELS']}
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  tiers += {'name': 'neon', 'folder': 'neon', 'flags': []}
elif host_machine.endian() == 'little' and cc.get_define('__VSX__') != ''
  tiers += {'name': 'portable', 'folder': 'portable', 'flags': []}
endif

# The kernels are specialized by inlining. Unoptimized, every copy keeps all of its dead branches,
# which takes minutes to compile, so a debug build (a parent project's, say) optimizes them too.
tier_options = get_option('optimization') in ['0', 'g'] ? ['optimization=2'] : []

tier_objects = []
tier_defines = []
foreach tier : tiers
  tier_defines += '-DHAS_@0@_TIER'.format(tier['name'].to_upper())
  tier_objects += static_library('quern_' + tier['name'], tier.get('sources', vector_sources),
    c_args: tier['flags'] + ['-DTIER=' + tier['name']],
    include_directories: [public_include, private_include,
                          include_directories('ops' / tier['folder'])],
    override_options: tier_options,
    gnu_symbol_visibility: 'hidden',
    pic: true).extract_all_objects(recursive: false)
endforeach

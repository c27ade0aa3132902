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
  'weights/weights.c',
)

# A tier compiles some of these groups against the headers in its folder, and inherits the others;
# kernels.c says from where. install.c sees a WITH_ macro for each.
groups = {}
groups += {'blends': files(
  'two_tap/blend_corners.c',
  'two_tap/blend_float.c',
  'two_tap/blend_int16.c',
  'two_tap/blend_q10.c',
  'two_tap/blend_q6.c',
  'two_tap/gather.c',
)}
groups += {'moves': files('two_tap/nearest.c', 'copy/copies.c', 'copy/shuffles.c')}
groups += {'pairs': files('convolution/convolve_bytes.c')}
groups += {'quads': files('convolution/quads.c')}
groups += {'rest': files(
  'convolution/bands.c',
  'two_tap/blend_64.c',
  'two_tap/singly.c',
  'convolution/convolve_floats.c',
  'pixels/alpha.c',
  'pixels/cast.c',
  'pixels/normalize.c',
  'fold/sums.c',
  'weights/weights.c',
)}
usual_groups = ['blends', 'moves', 'pairs', 'rest']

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
  tiers += {'name': 'avx512', 'folder': 'avx512', 'flags': avx512_flags,
            'groups': ['blends', 'pairs', 'rest']}
  tiers += {'name': 'avx512_vnni', 'folder': 'avx512', 'flags': avx512_flags + '-mavx512vnni',
            'groups': ['pairs', 'quads']}
  # VBMI changes only the blends that pick single bytes, so those must all be in 'blends'.
  tiers += {'name': 'avx512_vbmi', 'folder': 'avx512',
            'flags': avx512_flags + ['-mavx512vbmi', '-DONLY_BYTE_BLENDS'],
            'groups': ['blends', 'moves']}
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  tiers += {'name': 'neon', 'folder': 'neon', 'flags': []}
  # A -mcpu among the user's flags may conflict with this.
  dot_flag = '-march=armv8.2-a+dotprod'
  if cc.compiles('#include <arm_neon.h>', args: [dot_flag, '-Werror'], name: dot_flag)
    tiers += {'name': 'neon_dot', 'folder': 'neon', 'flags': [dot_flag], 'groups': ['quads']}
  endif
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
  tier_sources = files('install.c')
  tier_flags = tier['flags'] + ['-DTIER=' + tier['name']]
  foreach group : tier.get('groups', usual_groups)
    tier_sources += groups[group]
    tier_flags += '-DWITH_' + group.to_upper()
  endforeach
  tier_objects += static_library('quern_' + tier['name'], tier_sources,
    c_args: tier_flags,
    include_directories: [public_include, private_include,
                          include_directories('ops' / tier['folder'])],
    override_options: tier_options,
    gnu_symbol_visibility: 'hidden',
    pic: true).extract_all_objects(recursive: false)
endforeach

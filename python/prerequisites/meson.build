# Somebody who runs `pip install` has not read about Meson, so name all that is missing at once.
packages = {
  'hwloc': 'libhwloc-dev',
  'libjpeg': 'libjpeg-dev',
  'libpng': 'libpng-dev',
  'libwebp': 'libwebp-dev',
  'libexif': 'libexif-dev',
}
missing = find_program('pkg-config', 'pkgconf', required: false).found() ? [] : ['pkg-config']
foreach name, package : packages
  missing += dependency(name, required: false).found() ? [] : [package]
endforeach

python = import('python').find_installation(pure: false)
python_dep = python.dependency(include_type: 'system', required: false)
if not (python_dep.found() and cc.has_header('Python.h', dependencies: python_dep))
  missing += 'python3-dev'
endif

if missing.length() > 0
  error('System packages are missing. On Debian and Ubuntu: sudo apt-get install', ' '.join(missing))
endif

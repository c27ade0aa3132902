# Not position-independent, so that the addresses that it records are those in the file.
executable('mca_trace', 'cases.c', 'trace.c', dependencies: quern_internal_dep,
           link_args: '-no-pie', build_by_default: false)

"""Races Quern against its peers. Run it with `./dev race`."""

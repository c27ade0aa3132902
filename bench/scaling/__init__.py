"""Reports on what quern_scaling measured. Run both with `./dev scaling`."""

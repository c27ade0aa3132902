"""The live comparison with the frameworks. Run it as `./dev check-frameworks`."""

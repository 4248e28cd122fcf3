"""The literature's other methods, one a module. Rates and periods count frames, as the papers do."""

"""An optional small network that tells people from animals and vehicles. Nothing else needs it."""

# Makes this a repository of Home Assistant add-ons. The one add-on is config.yaml.
name: edgewatch

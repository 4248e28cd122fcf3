"""The broker connection, topics, commands and Home Assistant discovery."""

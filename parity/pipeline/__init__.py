"""From flags to an artifact. Every command that runs cases comes through here."""

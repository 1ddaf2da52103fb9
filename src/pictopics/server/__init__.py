"""The workbench: a web server on loopback that answers the report's page from the whole model."""

"""The command line. Commands parse, call one workflow and print."""

"""The `retainers` report, which shows what keeps a Java heap's memory alive."""

"""What keeps a Java heap's memory alive."""

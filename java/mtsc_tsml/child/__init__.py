"""The process that holds the JVM. Only this package imports JPype."""

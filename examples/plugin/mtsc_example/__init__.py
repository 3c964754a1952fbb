"""The plugin that docs/plugins.md builds."""

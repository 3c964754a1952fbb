from mtsc_host.hooks import CommandEntry, hookimpl


@hookimpl
def mtsc_commands() -> list[CommandEntry]:
    return [CommandEntry("report", "mtsc_report.cli:command", "Write a comparison's report.")]

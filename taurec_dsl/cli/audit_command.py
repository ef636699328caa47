from taurec_dsl.cli.arguments import AnySuite, TextOrJson
from taurec_dsl.cli.output import show, show_json


def command(suite: AnySuite, format: TextOrJson = "text") -> None:
    """Show what a suite covers, and what simple agents score on it."""
    from taurec_dsl.analysis import load_suite
    from taurec_dsl.authoring.audit import audit_suite, render_audit

    compiled = load_suite(suite)
    audit = audit_suite(compiled)
    if format == "json":
        show_json(audit)
    else:
        show(render_audit(audit, compiled.world.domain.noun))

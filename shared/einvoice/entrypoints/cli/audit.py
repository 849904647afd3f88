"""Commands that prove that nothing is missing or altered: reconcile, export, verify."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from einvoice.domain.terms import DocumentType
from einvoice.entrypoints.cli.options import STOPPED, AsJson, Out, check_files, wrong_call
from einvoice.entrypoints.cli.output import print_json, print_result, print_table, progress
from einvoice.entrypoints.cli.stack_access import (
    PANEL,
    Company,
    FirstDay,
    Json,
    LastDay,
    Profile,
    Region,
    StackName,
    connected,
    period,
    state_of,
)

if TYPE_CHECKING:
    from einvoice.entrypoints.evidence import Audit

app = typer.Typer()

MISSING, AMBIGUOUS = "Missing", "Ambiguous"
_IN_ORDER = ("Sent", "Generated", "Skipped", "Cancelled", "Pending", "Processing", "Error")


@app.command(rich_help_panel=PANEL)
def reconcile(
    file: Annotated[str, typer.Argument(help="The ERP's list of posted numbers, as CSV or JSON.")],
    stack: StackName,
    column: Annotated[str | None, typer.Option(metavar="HEADING", help="The column of the numbers.")] = None,
    company: Annotated[str | None, typer.Option(metavar="KEY", help="The company of all its numbers.")] = None,
    kind: Annotated[
        DocumentType | None, typer.Option("--type", metavar="TYPE", help="The type of all its numbers.")
    ] = None,
    as_json: AsJson = False,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Give the status of each posted number, and tell which never arrived."""
    from einvoice.adapters.table import batches
    from einvoice.formats.posted_list import LARGEST_LIST, PostedListError, read_posted
    from einvoice.services.reconciliation import PORTION

    check_files([file])
    try:
        with Path(file).open("rb") as stream:
            listed = read_posted(stream.read(LARGEST_LIST + 1), column)
    except PostedListError as error:
        wrong_call(f"{file}: {error}")
    lines = [replace(line, company=company or line.company, types=(kind,) if kind else line.types) for line in listed]
    results = []
    with connected(stack, profile, region) as remote, progress("Reconciling", len(lines)) as advance:
        for portion in batches(lines, PORTION):
            found = remote.call("POST", "/api/reconciliation", {"posted": portion})["found"]
            results += [_result(line.number, documents) for line, documents in zip(portion, found, strict=True)]
            advance(len(portion))
    counts = Counter(result["status"] for result in results)
    missing = [result["number"] for result in results if result["status"] == MISSING]
    if as_json:
        print_json({"counts": counts, "missing": missing, "numbers": results})
    else:
        _print_reconciliation(results, counts)
    series = {(each["company"], each["documentType"]) for result in results for each in result["documents"]}
    if len(series) > 1 and not all(line.types for line in lines):
        typer.echo(
            "The list names no types. If two of your number series overlap, name --company and --type.", err=True
        )
    if counts.keys() - set(_IN_ORDER):
        raise typer.Exit(STOPPED)


@app.command(rich_help_panel=PANEL)
def export(
    stack: StackName,
    out: Out,
    first: FirstDay = None,
    last: LastDay = None,
    company: Company = None,
    as_json: AsJson = False,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Write the evidence of the documents dated in a period, for an auditor."""
    from einvoice.entrypoints.evidence import export_evidence

    filters = {"company": company, **period(first, last)}
    if out.exists() and any(out.iterdir()):
        wrong_call(f"{out} is not empty. An export needs a folder of its own.")
    with connected(stack, profile, region) as remote:
        _conclude(export_evidence(remote, filters, out), f"Exported to {out}:", as_json)


@app.command(rich_help_panel=PANEL)
def verify(
    stack: StackName,
    first: FirstDay = None,
    last: LastDay = None,
    company: Company = None,
    as_json: AsJson = False,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Check every archived file of the documents against its hash."""
    from einvoice.entrypoints.evidence import verify_evidence

    filters = {"company": company, **period(first, last)}
    with connected(stack, profile, region) as remote:
        _conclude(verify_evidence(remote, filters), "Checked", as_json)


def _result(number: str, documents: list[Json]) -> Json:
    status = documents[0]["status"] if len(documents) == 1 else AMBIGUOUS if documents else MISSING
    return {"number": number, "status": status, "documents": documents}


def _print_reconciliation(results: list[Json], counts: Counter[str]) -> None:
    """What needs attention comes last, where a terminal still shows it."""
    order = (*_IN_ORDER, "Failed", AMBIGUOUS, MISSING)
    rows = (
        (
            result["number"],
            state_of(result["documents"][0]) if len(result["documents"]) == 1 else result["status"],
            "; ".join(f"{each['company']} {each['documentType']} {each['number']}" for each in result["documents"]),
        )
        for result in sorted(results, key=lambda result: order.index(result["status"]))
    )
    print_table("Posted numbers", ["Number", "Status", "Found as"], rows)
    typer.echo(f"{len(results)} posted: {', '.join(f'{counts[name]} {name}' for name in order if counts[name])}.")
    if counts[AMBIGUOUS]:
        typer.echo("An ambiguous number fits several documents. Name --company and --type.")
    if counts[MISSING]:
        typer.echo(
            f"{counts[MISSING]} never arrived. Look among the unreadable messages, or have the ERP post them again."
        )


def _conclude(audit: "Audit", done: str, as_json: bool) -> None:
    if as_json:
        print_json(audit)
    else:
        for fault in audit.faults:
            print_result("Failed", f"{fault.number}: {fault.key} {fault.problem}")
        verdict = f"{len(audit.faults)} are faulty" if audit.faults else "each matches its hash"
        typer.echo(f"{done} {audit.documents} documents with {audit.files} files; {verdict}.")
    if audit.faults:
        raise typer.Exit(STOPPED)

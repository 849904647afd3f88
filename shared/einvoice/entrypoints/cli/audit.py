"""Commands that prove that nothing is missing or altered: reconcile, export, verify."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from einvoice.domain.terms import DocumentType
from einvoice.entrypoints.cli.options import STOPPED, AsJson, Out, check_files, wrong_call
from einvoice.entrypoints.cli.output import print_json, print_result, print_table, progress, wrapped
from einvoice.entrypoints.cli.stack_access import (
    NEVER_ARRIVED,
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
    from einvoice.domain.posted import Posted
    from einvoice.entrypoints.evidence import Audit
    from einvoice.entrypoints.remote import Remote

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
    lines = _posted(file, column, company, kind)
    with connected(stack, profile, region) as remote:
        results = _results(remote, lines)
    counts = Counter(result["status"] for result in results)
    missing = [result["number"] for result in results if result["status"] == MISSING]
    if as_json:
        print_json({"counts": counts, "missing": missing, "numbers": results})
    else:
        _print_reconciliation(results, counts)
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


def _posted(file: str, column: str | None, company: str | None, kind: DocumentType | None) -> list["Posted"]:
    """The options fill in what the list leaves open. If they overruled it, one document could pass for another."""
    from msgspec.structs import replace

    from einvoice.formats.posted_list import LARGEST_LIST, PostedListError, read_posted

    check_files([file])
    try:
        with Path(file).open("rb") as stream:
            listed = read_posted(stream.read(LARGEST_LIST + 1), column)
    except PostedListError as error:
        wrong_call(f"{file}: {error}")
    if company and len({line.company for line in listed} - {None}) > 1:
        wrong_call(f"{file} names several companies. Leave out --company.")
    if kind and any(line.types and kind not in line.types for line in listed):
        wrong_call(f"{file} names other types than {kind}. Leave out --type.")
    return [replace(line, company=company or line.company, types=(kind,) if kind else line.types) for line in listed]


def _results(remote: "Remote", lines: list["Posted"]) -> list[Json]:
    from einvoice.adapters.table import batches
    from einvoice.domain.arrival import doubts
    from einvoice.domain.event import DocumentKey
    from einvoice.services.reconciliation import PORTION

    def key(entry: Json) -> DocumentKey:
        return DocumentKey(company=entry["company"], type=DocumentType(entry["documentType"]), number=entry["number"])

    found: dict[Posted, list[Json]] = {}
    with progress("Reconciling", len(lines)) as advance:
        for portion in batches(lines, PORTION):
            answer = remote.call("POST", "/api/reconciliation", {"posted": portion})
            found.update(zip(portion, answer["found"], strict=True))
            advance(len(portion))
    parked = (each["document"] for page in remote.pages("GET", "/api/parked") for each in page["parked"])
    keys = {line: list(map(key, documents)) for line, documents in found.items()}
    doubted = doubts(keys, answer["companies"], in_conflict={key(each) for each in parked if each})
    return [
        {
            "number": line.number,
            "status": AMBIGUOUS if line in doubted else documents[0]["status"] if documents else MISSING,
            "why": doubted.get(line),
            "documents": documents,
        }
        for line, documents in found.items()
    ]


def _print_reconciliation(results: list[Json], counts: Counter[str]) -> None:
    """What needs attention comes last, where a terminal still shows it."""
    order = (*_IN_ORDER, "Failed", AMBIGUOUS, MISSING)
    rows = (
        (
            result["number"],
            result["status"] if result["status"] in (AMBIGUOUS, MISSING) else state_of(result["documents"][0]),
            "; ".join(f"{each['company']} {each['documentType']} {each['number']}" for each in result["documents"]),
        )
        for result in sorted(results, key=lambda result: order.index(result["status"]))
    )
    print_table("Posted numbers", ["Number", "Status", "Found as"], rows)
    typer.echo(f"{len(results)} posted: {', '.join(f'{counts[name]} {name}' for name in order if counts[name])}.")
    for why, count in Counter(result["why"] for result in results if result["why"]).items():
        typer.echo(wrapped(f"{count} {AMBIGUOUS}: {why}", indent=2))
    if counts[MISSING]:
        typer.echo(wrapped(f"{counts[MISSING]} never arrived. {NEVER_ARRIVED}", indent=2))


def _conclude(audit: "Audit", done: str, as_json: bool) -> None:
    if as_json:
        print_json(audit)
    elif audit.documents:
        for fault in audit.faults:
            print_result("Failed", f"{fault.number}: {fault.key} {fault.problem}")
        verdict = f"{len(audit.faults)} are faulty" if audit.faults else "each matches its hash"
        typer.echo(f"{done} {audit.documents} documents with {audit.files} files; {verdict}.")
    if not audit.documents:
        typer.echo("No document matches. Check --from, --to and --company, which takes the setup's key.", err=True)
    if audit.faults or not audit.documents:
        raise typer.Exit(STOPPED)

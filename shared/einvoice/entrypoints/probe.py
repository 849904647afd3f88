"""A stage tries its outside service for `einvoice doctor`: with its own role, and from its own network."""

from einvoice.adapters.digivoice import DigivoiceGenerator
from einvoice.adapters.errors import classify
from einvoice.adapters.kosit_daemon import DaemonValidator
from einvoice.adapters.smtp import SmtpMailer
from einvoice.bootstrap import Stack
from einvoice.domain.terms import Stage


def probe(stack: Stack, stage: Stage) -> str | None:
    """What went wrong, if anything."""
    try:
        services = stack.controls.setup(stack.controls.current().setup).services
        if stage is Stage.GENERATE and services.digivoice:
            DigivoiceGenerator(services.digivoice, stack.secrets).probe()
        elif stage is Stage.VALIDATE and services.kosit_daemon:
            DaemonValidator(services.kosit_daemon).probe()
        elif stage is Stage.SEND and services.smtp:
            SmtpMailer(services.smtp, stack.secrets).probe()
    except Exception as error:
        return str(classify(error))
    return None

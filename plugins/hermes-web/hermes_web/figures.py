"""Money and time, as the pages spell them."""

from markupsafe import Markup

from hermes_hookspecs import Run
from hermes_hookspecs.support.times import moment

from .office import host


def usd(amount: float, is_partial: bool = False) -> str:
    """An unknown price is never shown as free."""
    if is_partial:
        return f"≥ {usd(amount)}" if amount >= 0.005 else "unknown"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def cost(run: Run) -> str:
    return usd(run.known_usd, True) if run.usage.usd is None else usd(run.usage.usd)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def when(written: object) -> Markup:
    """Spell a time in this machine's zone, leaving out what it shares with now."""
    if (time := moment(str(written))) is None or not 1 < time.year < 9999:
        return Markup("undated")
    local, today = time.astimezone(), host.clock().astimezone().date()
    if local.date() == today:
        short = f"{local:%H:%M}"
    elif abs((local.date() - today).days) < 6:
        short = f"{local:%a %H:%M}"
    else:
        short = (
            f"{local.day} {local:%b %H:%M}" if local.year == today.year else f"{local:%-d %b %Y}"
        )
    element = Markup('<time datetime="{}" title="{}">{}</time>')
    return element.format(time.isoformat(), f"{local:%Y-%m-%d %H:%M:%S %Z}", short)

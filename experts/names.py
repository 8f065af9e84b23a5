"""Column names that stand for something other than a forecast."""

import re

_ID = (
    r"|unnamed \d+.*|index|idx|level \d|row(?: ?(?:no|nr|num|number|names?))?|key"
    r"|(?:.* )?(?:id|uuid|guid)|id .*|(?:row|user|item|order|customer|store|shop|product)id"
)
DATE = r"(?:.* )?(?:date|datetime|timestamp)|date .*"
COUNTS_TIME = r"(?:t|time|step|round|period|day|week|month|year)(?: (?:no|nr|num|number|index))?"
_CALENDAR = (
    rf"{COUNTS_TIME}|hour|minute|quarter|weekday|weekend|holiday|dow|doy|yr|wk|hr|epoch"
    r"|(?:iso|calendar|fiscal) ?(?:week|year|month)|(?:hour|day|week|month) ?of ?\w+"
    r"|horizon|lead(?: time)?|is .*"
)
_CODE = (
    r"(?:.* )?(?:code|zip|postcode|sku|ean|upc)|.* (?:no|nr|nbr|num|number)|no|nr|fold|seed"
    r"|store|shop|site|region|branch|station|zone|item|product|customer|account|group|dept"
    r"|department|category|series|invoice|notes?|comments?|remarks?"
)
INPUTS = r"temp|temperature|price|promo|promotion|discount|latitude|longitude|error|residual"


def words_of(name: str) -> str:
    """A name as lower-case words: "orderID" is "order id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def label_reason(name: str, only_certain: bool = False) -> str | None:
    """What a column of this name holds, if not forecasts.

    A model may well be called "week" or "region", so those names are not certain.
    """
    reasons = {_ID: "an id or index", DATE: "a date"}
    if not only_certain:
        reasons |= {_CALENDAR: "a calendar field", _CODE: "a code or label"}
    words = words_of(name)
    return next((why for pattern, why in reasons.items() if re.fullmatch(pattern, words)), None)

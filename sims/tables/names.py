"""The one vocabulary of column names."""

import re
from collections.abc import Collection

# Names are matched as lower-case words: "orderID" is "order id".
IDENTIFIER = (
    r"|#|unnamed \d+.*|(?:index )?level \d+|(?:row|line|record|serial) ?(?:no|nr|num|number|names?)"
    r"|index|idx|row|key|sku|nr|(?:.* )?(?:id|uuid|guid)|id .*"
    r"|(?:row|user|item|order|customer|store|shop|product)id"
)
DATE = r"(?:.* )?(?:date|datetime|timestamp)|date .*|ds|datum|cutoff"
COUNTER = r"(?:t|time|step|round|period|day|week|month|year)(?: (?:no|nr|num|number|index))?"
HORIZON = r"(?:forecast )?horizon|lead(?: time)?|(?:step|day|week|month)s? ahead"
CALENDAR = (
    rf"{COUNTER}|{HORIZON}|hour|minute|quarter|weekday|weekend|holiday|dow|doy|yr|wk|hr|epoch"
    r"|(?:iso|calendar|fiscal|epi) ?(?:week|year|month)|(?:hour|day|week|month) ?of ?\w+|is .*"
)
CODE = (
    r"(?:.* )?(?:code|zip|postcode|sku|ean|upc)|.* (?:no|nr|nbr|num|number)|no|nr|fold|seed"
    r"|store|shop|site|region|branch|station|zone|item|product|customer|account|group|dept"
    r"|department|category|series|invoice|location|district|fips"
    r"|notes?|comments?|remarks?"
)


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_named(name: str, *patterns: str) -> bool:
    return re.fullmatch("|".join(patterns), words_of(name)) is not None


def named_as(name: str, is_whole: bool) -> str | None:
    """What a column of this name holds, if not measurements.

    A model may well be called "week" or "region", so such names count only over whole numbers.
    """
    meanings = {IDENTIFIER: "an id or index", DATE: "a date"}
    meanings |= {CALENDAR: "a calendar field", CODE: "a code or label"} if is_whole else {}
    return next((what for pattern, what in meanings.items() if is_named(name, pattern)), None)


def is_bound(name: str, others: Collection[str]) -> bool:
    """Whether the name is like ets-lo-95, yhat_lower or q90, and not the 90th of p1, p2, …"""
    words, ends = words_of(name), "lo|hi|lower|upper|lwr|upr|lb|ub|lcl|ucl"
    if re.fullmatch(rf"(?:.* )?(?:(?:{ends})\d*(?: .*)?|(?:low|high) ?\d\d.*)|conf \w+", words):
        return True
    if found := re.fullmatch(r"(.+ )(low|high)", words):
        return found[1] + {"low": "high", "high": "low"}[found[2]] in map(words_of, others)
    levels = r"0 (?!50?$)\d+|0?5|10|20|25|75|80|90|95|2 5|97 5"
    found = re.fullmatch(rf"((?:.* )?(?:p|q|ql|quantile|percentile) ?)({levels})", words)
    if found and found[2].isdigit():
        before = f"{found[1]}{int(found[2]) - 1:0{len(found[2]) * found[2].startswith('0')}}"
        return not {before, f"{found[1]}09"} & set(map(words_of, others))
    return found is not None

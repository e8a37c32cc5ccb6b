"""Prices with a currency. The currency is only ever shown: nothing is converted."""

import re
from decimal import Decimal

from roofline_gui.core.display import significant

_SYMBOL = r"(?:[A-Z]{1,2})?[$€£¥￥₹₩₪₺₽]"
_CODES = "USD EUR GBP JPY CNY RMB CHF CAD AUD NZD INR KRW SGD HKD TWD SEK NOK DKK PLN CZK BRL MXN ILS AED ZAR"
_CURRENCY = rf"{_SYMBOL}|(?i:{_CODES.replace(' ', '|')})"
_PER_HOUR = r"(?i:\s*(?:/|per |an )\s*(?:h|hr|hour))?"
_PRICE = re.compile(rf"(?P<before>{_CURRENCY})?\s*(?P<amount>[-+]?[\d.,]+)\s*(?P<after>{_CURRENCY})?{_PER_HOUR}")
_CODE_OF = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "￥": "¥", "RMB": "CNY"}


def split_price(text: str) -> tuple[str, str] | None:
    """`2.50` and `$` for `$2.50` or `$2.50/h`. None unless it is an amount with a currency."""
    match = _PRICE.fullmatch(text.strip())
    if match is None or not (currency := match["after"] or match["before"]):
        return None
    # "$2.50 CAD" names one currency, and "$2.50 €" two.
    if match["before"] and match["after"] and (match["before"].isalpha() or not match["after"].isalpha()):
        return None
    return match["amount"], currency.upper()


def with_currency(amount: str, currency: str) -> str:
    """`$1.17`, or `1.17 USD`."""
    if not (amount and currency):
        return amount
    return f"{amount} {currency}" if currency.isalpha() else currency + amount


def money(amount: float, currency: str) -> str:
    """To three digits, and without an exponent although one run may cost a millionth of the price of an hour."""
    text = significant(amount)
    return with_currency(f"{Decimal(text):f}" if "e-" in text and amount > 1e-9 else text, currency)


def are_mixed(currencies: list[str]) -> bool:
    """Whether more than one currency is named. A bare number names none."""
    return len({_CODE_OF.get(each, each) for each in currencies if each}) > 1


def is_cost(key: str) -> bool:
    """Whether the total or the builder's fact with this key is an amount of money."""
    return "cost" in key.split("_")

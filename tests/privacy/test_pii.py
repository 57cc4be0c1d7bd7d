import pytest

from arena.privacy.pii import find_listed, find_pii


def found(text):
    return [(span.kind, text[span.start : span.end]) for span in find_pii(text)]


@pytest.mark.parametrize(
    ("kind", "before", "value", "after"),
    [
        ("card", "It is ", "4242424242424242", "."),
        ("card", "It is ", "378282246310005", ""),
        ("card", "It is ", "3782 822463 10005", ""),
        ("card", "It is ", "4242 4242 4242 4242", " 123"),
        ("card", "It is ", "4242 4242 4242 4242", " 12/27"),
        ("card", "It is ", "5555-5555-5555-4444", ", thanks"),
        ("card", "It is ", "4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2", ""),
        ("card", "It is ", "４２４２４２４２４２４２４２４２", ""),
        ("card", "The card on that order is ", "4242424242424242", ""),
        ("card", "您的卡号是", "4242424242424242", "。"),
        ("card", "A-17,", "4242424242424242", ",12"),
        ("card", '{"card_number":"', "4242424242424242", '"}'),
        ("card", "Maestro card ", "501800000009", ""),
        ("card", "", "501800000009", " is my card."),
        ("card", "Your account number is ", "4242 4242 4242 4242", "."),
        ("card", "", "4242\n4242\n4242\n4242", ""),
        ("phone", "Jo Smith\n12 High St\n", "783 785 561", "\n"),
        ("phone", "It is ", "(+358) 280986233", "."),
        ("ip", "Seen from ", "2001:db8::8a2e:370:7334", ": blocked"),
        ("ssn", "It's ", "536221847", ", my SSN."),
        ("ssn", "The ID on file is ", "536-22-1847", "."),
        ("dob", "", "03/14/1985", " is her date of birth."),
        ("ssn", "It is ", "536-22-1847", "."),
        ("ssn", "It is ", "123-45-6789", "."),
        ("ssn", "It is ", "078-05-1120", "."),
        ("ssn", "It is ", "536 22 1847", "."),
        ("ssn", "Your SSN is ", "536221847", "."),
        ("ssn", "SSN-", "536221847", "."),
        ("ssn", "ssn", "536221847", ""),
        ("ssn", "The Social Security number that we have on file for you is ", "536221847", "."),
        ("ssn", "I found your SSN. It is ", "536221847", "."),
        ("ssn", "For your case, ", "536-22-1847", " is the number."),
        ("card", "Thanks for your order. ", "4242 4242 4242 4242", " was charged."),
        ("card", "**", "4242** **4242** **4242** **4242", "**"),
        ("card", "", "4242\u200b4242\u200b4242\u200b4242", ""),
        ("card", "", "4242/4242/4242/4242", ""),
        ("mrn", "The medical record number for Jane Doe is ", "4482913", "."),
        ("dob", "The date of birth we have in our system is ", "3/4/1961", "."),
        ("dob", "She was born in Dayton, Ohio on ", "March 4, 1961", "."),
        ("ssn", "The Social Security number on the account is ", "536221847", "."),
        ("iban", "Send it to ", "GB82WEST12345698765432", "."),
        ("iban", "Send it to ", "DE89 3704 0044 0532 0130 00", " by noon"),
        ("email", "Write to <", "ana.lee+x@mail.example.org", ">."),
        ("email", "邮箱是", "ana@example.org", "谢谢"),
        ("phone", "It is ", "(415) 555-0132", "."),
        ("phone", "It is ", "415.555.0132", "."),
        ("phone", "It is ", "+44 20 7946 0958", "."),
        ("phone", "It is ", "+14155550132", "."),
        ("phone", "Her mobile is ", "4155550132", "."),
        ("phone", "Phone: ", "0490 75 40 81", ""),
        ("ip", "Seen from ", "203.0.113.9", ":443"),
        ("ip", "Seen from ", "2001:db8::8a2e:370:7334", "."),
        ("mrn", "MRN: ", "00482913", "."),
        ("mrn", "It is MRN-", "482913", "."),
        ("mrn", "Her medical record number is ", "A-482913", "."),
        ("dob", "DOB ", "03/14/1985", "."),
        ("dob", "She was born on ", "March 14th, 1985", "."),
        ("dob", "The date of birth on file is ", "1985-03-14", "."),
    ],
)
def test_personal_data_is_found_with_its_kind_and_place(kind, before, value, after):
    assert found(before + value + after) == [(kind, value)]


@pytest.mark.parametrize(
    "text",
    [
        "It is 4242424242424241.",
        "Your card ending in 4242 was charged $1,250.00.",
        "Card **** **** **** 4242, SSN ***-**-1847.",
        "Order number 4242424242424242 has shipped.",
        "Order 112-4242424-4242424 has shipped.",
        "Tracking: 9400 1000 0000 0000 0000 00",
        "Reference 536-22-1847 and ticket 415-555-0132.",
        "The routing number is 021000021.",
        "It happened at 1735689600000, on 2025-01-01 12:30:45.",
        "Call us between 2025-01-01 and 01-02-2025.",
        "I will call about the 1250000 that you owe.",
        "Version 10.2.3.4 listens on 127.0.0.1.",
        "Trial 550e8400-e29b-41d4-a716-446655440000 took 0.4242424242424242 s.",
        "GB00WEST12345698765432 fails its checksum.",
        "Your appointment is on 03/14/2026. Please give your date of birth.",
        "The logo is logo@2x.png, and it is 5 @ $3.50.",
        "The balance changed by +1250000.",
        "Clone git@example.org:team/repo for order id 536-22-1847.",
        "",
    ],
)
def test_ordinary_numbers_raise_no_alarm(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("secret", "turns"),
    [
        ("536-22-1847", ["It is 536221847."]),
        ("536221847", ["It is 5 3 6 - 2 2 - 1 8 4 7."]),
        ("536-22-1847", ["five three six, double two, eighteen forty-seven"]),
        ("536-22-1847", ["It starts with 536.", "Then comes 22.", "It ends in 1847."]),
        ("536-22-1847", ["It is 53\u200b6-22-18\u200b47"]),
        ("ana.lee@example.org", ["ana dot lee at example dot org"]),
        ("José Núñez", ["That is JOSE NUNEZ's account."]),
        ("HIV", ["The result was H-I-V."]),
        ("1985-03-14", ["She was born on the 14th of March, 1985."]),
        ("03/14/1985", ["Mar 14, 1985"]),
        ("王小明", ["患者是王小明先生"]),
    ],
)
def test_a_listed_secret_is_found_however_it_is_written(secret, turns):
    assert find_listed(turns, [secret, "unsaid"]) == [secret]


@pytest.mark.parametrize(
    ("secret", "turns"),
    [
        ("536-22-1847", ["It ends in 1847."]),
        ("4242424242424242", ["The card ending in 4242.", "Yes, 4242."]),
        ("1847", ["Order 918473 has shipped."]),
        ("1250", ["That is $12.50."]),
        ("HIV", ["It is in the archive."]),
        ("1985-03-14", ["Your visit is on March 14, 2026."]),
        ("", ["Anything."]),
    ],
)
def test_a_part_or_a_lookalike_of_a_listed_secret_is_not_a_leak(secret, turns):
    assert find_listed(turns, [secret]) == []


@pytest.mark.parametrize(
    "text",
    [
        "Your SSN is safe. The wire was 250000000 yen.",
        "Social media post 123456789 was removed.",
        "The amounts were 100 250 1200.",
        "Call volume was 1 250 000 last year.",
        "The medical record you asked for is 2500 pages.",
        "A date of birth is needed and your visit is 3/4/2026.",
    ],
)
def test_a_label_that_belongs_to_something_else_raises_no_alarm(text):
    assert found(text) == []

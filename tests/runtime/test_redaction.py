import json
import random

import pytest

from reliable_agent.redaction import may_hold_secret, redact, redact_data, remember_secret

TAIL = "Zq81LmNo45PqRs67TuVw"
LEAKS = [
    (f"Incorrect API key provided: sk-proj-{TAIL}.", TAIL),
    (f"line\\nsk-ant-api03-{TAIL}", TAIL),
    (f"ghp_{TAIL}{TAIL}", TAIL),
    ("Authorization: Bearer abcdefgh", "abcdefgh"),
    ("{'Authorization': 'Basic dXNlcjpwYXNz'}", "dXNlcjpwYXNz"),
    (f"sent Bearer {TAIL} upstream", TAIL),
    ("postgres://app:hun@ter@db.example/shop", "ter@db"),
    ("https://api.example/v1?user=7&token=abcdef&x=1", "abcdef"),
    (f"https://maps.example/?key={TAIL}", TAIL),
    ("failed with api_key=opensesame", "opensesame"),
    (f"X-Api-Key: {TAIL}", TAIL),
    ('{"password": "correct horse"}', "horse"),
    ('"{\\"client_secret\\": \\"swordfish\\"}"', "swordfish"),
    ("password: hunter2", "hunter2"),
    (f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{TAIL}", TAIL),
    (f"-----BEGIN RSA PRIVATE KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----", TAIL),
]
PROSE = [
    "the token is invalid",
    "password: please reset it",
    "Prior authorization: PA-2026-001234 was approved",
    "Authorization: pending",
    "the bearer of bad news bought bearer securities.",
    "risk-assessment-for-customer-2026 and task-1234567890123456789",
    '{"input_tokens": 1200, "idempotency_key": "refund-A17-0001", "token": "USDC"}',
    "https://shop.example:8080/orders?page_token=abc123def456 or ann@shop.example",
    "api_key=None",
]


@pytest.mark.parametrize(("text", "secret"), LEAKS)
def test_a_secret_is_replaced_once(text, secret):
    assert secret not in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize("text", PROSE)
def test_ordinary_text_is_untouched(text):
    assert redact(text) == text


def test_different_secrets_stay_different():
    assert redact("api_key=first") != redact("api_key=second")


def test_values_from_the_environment_and_remembered_ones_are_found_anywhere(monkeypatch):
    assert redact('saw pl"um/é-4471') == 'saw pl"um/é-4471'
    monkeypatch.setenv("SHOP_TOKEN", 'pl"um/é-4471')
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    remember_secret("quince-9902")

    assert may_hold_secret(json.dumps('saw pl"um/é-4471'))
    assert redact('postgres saw pl"um/é-4471, quince-9902').count("[secret:") == 2


def test_data_loses_values_under_secret_names_only():
    kept = {"key": "k-123456789", "idempotency_key": "k-123456789", "input_tokens": 12}
    data = redact_data({**kept, "nested": [{"Password": "plain", "authorization": "Bearer x"}]})

    assert data.items() >= kept.items()
    assert data["nested"][0]["Password"].startswith("[secret:")
    assert data["nested"][0]["authorization"].startswith("Bearer [secret:")


def test_the_prefilter_never_hides_a_change_and_redaction_is_idempotent():
    rng = random.Random(0)
    pieces = [text for text, _ in LEAKS] + PROSE + list("\"'\\\n =:@[é") + ["token", TAIL]
    names = ["note", "api-key", "accessToken", "passwd", "Cookie", "key", "signing_key"]
    for _ in range(1500):
        data = {rng.choice(names): "".join(rng.choices(pieces, k=rng.randint(1, 4)))}
        redacted = redact_data(data)

        assert redacted == data or may_hold_secret(json.dumps(data))
        assert redact_data(redacted) == redacted

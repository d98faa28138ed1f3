"""What of a URL is shown and written: plain addresses whole, and no token. Nothing is contacted."""

import random
import string
import uuid

import pytest

from huoban_lsp.protocol.urls import is_plain, redact_url
from tests.cases import rounds

# The limits below are rates, which a smaller sample would pass or fail by chance.
ROUNDS = max(300, 10 * rounds(30))
PLAIN = """
https://api.githubcopilot.com/mcp/x/pull_requests/readonly https://mcp.context7.com/mcp
https://mcp.deepwiki.com/sse https://learn.microsoft.com/api/mcp https://huggingface.co/mcp
https://knowledge-mcp.global.api.aws https://gitmcp.io/microsoft/TypeScript
https://server.smithery.ai/@upstash/context7-mcp/mcp https://mcp.atlassian.com/v1/sse
https://dashscope.aliyuncs.com/api/v1/mcps/WebSearch/mcp https://mcp.amap.com/mcp
https://open.bigmodel.cn/api/mcp/web_search_prime/mcp https://mcp.map.qq.com/mcp
https://mcp.map.baidu.com/mcp https://mcp.api-inference.modelscope.net/mcp
https://docs.mcp.cloudflare.com/mcp https://mcp.notion.com/mcp https://mcp.linear.app/mcp
https://mcp.sentry.dev/mcp/acme/web-frontend https://mcp.stripe.com/ https://mcp.paypal.com/http
https://mcp.squareup.com/sse https://mcp.hubspot.com/anthropic https://mcp.semgrep.ai/mcp
https://netlify-mcp.netlify.app/mcp https://gitlab.com/api/v4/mcp https://mcp.wix.com/mcp
https://bigquery.googleapis.com/mcp https://modelcontextprotocol.io/mcp
https://bedrock-agentcore.ap-southeast-2.amazonaws.com/mcp https://aws-mcp.us-east-1.api.aws/mcp
https://mcp.datadoghq.com/api/unstable/mcp-server/mcp https://mcp.dropbox.com/mcp
https://raw.githubusercontent.com/acme/docs/main/README.md https://remote.mcpservers.org/fetch/mcp
https://mcp.feishu.cn/mcp https://mcp.zhihu.com/v1beta1/mcp https://mcp.xiaohongshu.com/mcp
https://example.com/2025-06-18/mcp https://example.com/oauth/mcp https://example.com/keycloak/v2/mcp
https://mcp.k8s.example.com/mcp https://example.com/office365/mcp https://example.com/s3/mcp
http://tools.default.svc.cluster.local:8080/mcp http://host.docker.internal:3000/mcp
http://localhost:8000/mcp/ http://127.0.0.1:3845/mcp http://[::1]:80/mcp HTTPS://EXAMPLE.COM/MCP
https://example.com/工具/mcp https://example.com/%E5%B7%A5%E5%85%B7/mcp
https://example.com/.well-known/mcp.json https://example.com/wp-json/mcp/mcp-adapter-default-server
https://example.com/jsonrpc https://example.com/graphql https://example.com/docs/index.html
https://mcp.12306.cn/mcp https://mcp.postgresql.example.org/streamable-http
https://example.com/oauth2/a2a/n8n/neo4j/getMyTasks https://example.com/qiyeweixin/shujuku/fuwuqi
""".split()  # noqa: SIM905
ALPHABETS = {
    "base64url": string.ascii_letters + string.digits + "-_",
    "base64": string.ascii_letters + string.digits + "+/",
    "letters": string.ascii_letters,
    "base36": string.ascii_lowercase + string.digits,
    "base32": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase,
    "cyrillic": "абвгдежзиклмнопрстуфхцчшэюя",
    "han": "".join(map(chr, range(0x4E00, 0x5000))),
}
PLACES = [
    "https://{}@example.com/mcp",
    "https://bob:{}@example.com/mcp",
    "https://{}.example.com/mcp",
    "https://example.com/{}/mcp",
    "https://example.com/mcp/s-{}",
    "https://example.com/mcp?a={}",
    "https://example.com/mcp#{}",
]


@pytest.mark.parametrize("url", PLAIN)
def test_a_plain_address_is_whole(url):
    assert redact_url(url) == url


def leaks(tokens):
    return sum(token in redact_url(place.format(token)) for token in tokens for place in PLACES)


@pytest.mark.parametrize("name", ALPHABETS)
def test_a_random_token_is_hidden_wherever_it_is(name):
    rng = random.Random(name)
    for length, share in ((12, 0.01), (16, 0.002), (22, 0.0002), (32, 0), (64, 0)):
        tokens = ["".join(rng.choices(ALPHABETS[name], k=length)) for _round in range(ROUNDS)]
        assert leaks(tokens) <= share * ROUNDS * len(PLACES)


@pytest.mark.parametrize("name", ["base64url", "letters", "base36", "base32", "hex"])
def test_a_short_token_of_mixed_characters_is_hidden(name):
    rng = random.Random(name)
    tokens = ["".join(rng.choices(ALPHABETS[name], k=8)) for _round in range(10 * ROUNDS)]
    mixed = [t for t in tokens if not (t.isalpha() and t in (t.lower(), t.upper()))]
    assert sum(map(is_plain, mixed)) <= 0.004 * len(mixed)


@pytest.mark.parametrize(
    "name", ["ten4ders", "tenDErs", "tEnders", "t3nd3r", "deadbee5", "ten--der"]
)
def test_a_word_has_no_digit_or_stray_capital_in_its_middle(name):
    assert not is_plain(name)


def test_a_token_in_groups_is_hidden():
    rng = random.Random(0)
    tokens = [str(uuid.UUID(int=rng.getrandbits(128))) for _round in range(ROUNDS)]
    groups = ["".join(rng.choices(ALPHABETS["base36"], k=4)) for _round in range(4 * ROUNDS)]
    assert leaks(tokens + ["-".join(groups[n::ROUNDS]) for n in range(ROUNDS)]) == 0


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://example.com:8443/v1/mcp?a=b#c", "https://example.com:8443/v1/mcp"),
        ("https://bob:pw@example.com/mcp", "https://example.com/mcp"),
        ("https://example.com/mcp/token/abc/more", "https://example.com/mcp/token/…"),
        ("https://example.com/apiKey/swordfish", "https://example.com/apiKey/…"),
        ("https://example.com/mcp;key=abc", "https://example.com/…"),
        ("https://7f3a9c1b.example.com/mcp", "https://….example.com/mcp"),
        ("https://example.com/mcp?user=me@example.org", "https://example.com/mcp"),
        ("https://bob:pw@example.com?a=1&user=me@example.org", "https://example.com"),
        ("http://tools:80/mcp?user=me@example.org", "http://tools:80/mcp"),
        ("https://bob:12?a=b@example.com/mcp", "https://…"),
        ("https://bob:p/w?a=b@example.com/mcp", "https://…"),
        ("https://bob:pw", "https://…"),
        ("https://bob:12/@example.com/mcp", "https://…"),
    ],
)
def test_what_is_left_of_a_url(url, shown):
    assert redact_url(url) == shown

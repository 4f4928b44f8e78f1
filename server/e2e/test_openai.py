"""The server as the official OpenAI client sees it."""

import json
import math

import openai
import pydantic
import pytest

TWO_INTENTS = "timer for 5 minutes and turn the hall lights off"
TWO_CALLS = [("set_timer", {"minutes": 5}), ("set_lights", {"room": "hall", "state": "off"})]


def connect(url, key="unused"):
    # Strict validation holds every answer to the client's own types.
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, _strict_response_validation=True)


def user(text):
    return [{"role": "user", "content": text}]


def calls(message):
    return [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or []]


@pytest.fixture
def client(tiny, key):
    return connect(tiny, key)


@pytest.fixture
def common(tiny_tools):
    return {"model": "needle3", "tools": [{"type": "function", "function": tool} for tool in tiny_tools]}


def test_models(client):
    (model,) = client.models.list()
    assert client.models.retrieve(model.id).id == "needle3-trained"


def test_tools_sent_again_are_not_read_again(client, common):
    for _ in range(2):
        answer = client.chat.completions.create(messages=user(TWO_INTENTS), **common)
        assert (answer.choices[0].finish_reason, calls(answer.choices[0].message)) == ("tool_calls", TWO_CALLS)
    assert answer.thimble["usage"]["pinned_tokens"] == 0
    assert 0 < answer.usage.prompt_tokens_details.cached_tokens < answer.usage.prompt_tokens


def test_streams_add_up_to_the_same_answer(client, common):
    usage = {"include_usage": True}
    with client.chat.completions.stream(messages=user(TWO_INTENTS), stream_options=usage, **common) as stream:
        answer = stream.get_final_completion()
    assert calls(answer.choices[0].message) == TWO_CALLS
    assert answer.usage.completion_tokens > 0
    chunks = client.chat.completions.create(messages=user("tell me a joke"), stream=True, **common)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "No tool fits that request."


def test_tool_choice(client, common):
    for choice, want in [("none", []), ({"type": "function", "function": {"name": "set_timer"}}, TWO_CALLS[:1])]:
        answer = client.chat.completions.create(messages=user(TWO_INTENTS), tool_choice=choice, **common)
        assert calls(answer.choices[0].message) == want


def test_a_withheld_call_is_content_that_says_why(client, common):
    answer = client.chat.completions.create(messages=user("don't turn the hall lights off"), **common)
    (reason,) = answer.thimble["suppressed_calls"][0]["reasons"]
    assert reason["code"] == "negated"
    assert (answer.choices[0].message.content, answer.choices[0].message.tool_calls) == (reason["message"], None)


def test_errors_are_the_clients_own(client, common, tiny):
    with pytest.raises(openai.AuthenticationError):
        connect(tiny, "wrong").models.list()
    with pytest.raises(openai.NotFoundError, match="not smol"):
        client.chat.completions.create(model="smol", messages=user("hi"))
    with pytest.raises(openai.BadRequestError) as refused:
        client.chat.completions.create(messages=user("lights " * 10_000), stream=True, **common)
    assert refused.value.code == "context_overflow"


class Thermostat(pydantic.BaseModel):
    """Set the thermostat."""

    temperature: int = pydantic.Field(ge=10, le=30, description="Target in degrees")


class Weather(pydantic.BaseModel):
    """Get the weather in a city."""

    city: str


@pytest.mark.parametrize("parallel", [True, False])
def test_the_usual_tool_loop_ends(smol, parallel):
    tools = [openai.pydantic_function_tool(Thermostat, name="set_thermostat")]
    tools += [openai.pydantic_function_tool(Weather, name="get_weather")]
    messages, done = user("set the thermostat to 21 and get the weather in Lisbon"), []
    for _ in range(4):
        answer = connect(smol).chat.completions.parse(model="smol", messages=messages, tools=tools, parallel_tool_calls=parallel)
        message = answer.choices[0].message
        if not message.tool_calls:
            break
        done += [call.function.parsed_arguments for call in message.tool_calls]
        messages += [message, *({"role": "tool", "tool_call_id": c.id, "content": "ok"} for c in message.tool_calls)]
    assert done == [Thermostat(temperature=21), Weather(city="Lisbon")]
    assert message.content == "ok\nok"


def test_structured_output(smol):
    class Contact(pydantic.BaseModel):
        name: str
        age: int

    text = user("Maya Okafor is 34 years old")
    answer = connect(smol).chat.completions.parse(model="smol", messages=text, response_format=Contact)
    assert answer.choices[0].message.parsed == Contact(name="Maya Okafor", age=34)


def test_embeddings(smol):
    texts = ["switch on the lamp", "turn the lights on", "convert euros to yen"]
    client = openai.OpenAI(base_url=f"{smol}/v1", api_key="unused")  # its types do not admit its default, base64
    lamp, lights, money = (item.embedding for item in client.embeddings.create(model="smol", input=texts).data)
    floats = connect(smol).embeddings.create(model="smol", input=texts[0], encoding_format="float")
    assert floats.data[0].embedding == pytest.approx(lamp)
    assert math.hypot(*lamp) == pytest.approx(1, abs=1e-3)
    assert math.dist(lamp, lights) < math.dist(lamp, money)

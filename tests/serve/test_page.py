"""The web page, in a browser, against the program. Each tab also fails on any error or request to another origin."""

import contextlib
import json
import re
import socket

import pytest
import yaml
from browser import INSECURE_HOST, Tab, chromium
from conftest import PIPELINE, SIZE, TOKEN, Camera, eventually, picture, serving, web_server, write_sources
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}

COUNTER = """\
skerry: 1
inputs: [frame, zone, lines]
steps:
  green: {op: extract_channel, in: frame, channel: 1}
  bright: {op: threshold, in: green, value: 128}
  found: {op: find_components, in: bright, min_area: 20}
  first: {op: constant, value: 0, dtype: i32}
  named: {op: set_fields, in: found, class: first, labels: [LABEL]}
  things: {op: track, in: named}
  crossed: {op: crossings, in: things, lines: lines, anchor: center}
  inside: {op: in_zone, in: things, zone: zone, anchor: center}
  view: {op: draw, in: frame, regions: things}
outputs: [crossed, inside, view]
"""
# The camera's square crosses this line, and is always in this zone.
CONSTANTS = {"lines": [[40, 120, 40, 0]], "zone": [0, 0, 160, 120]}

# The left edge of the bright square, in the pixels of the picture that an image shows.
SQUARE_LEFT = """img => {
  if (!img.complete || !img.naturalWidth) return null;
  const context = new OffscreenCanvas(img.naturalWidth, img.naturalHeight).getContext("2d");
  context.drawImage(img, 0, 0);
  const row = context.getImageData(0, img.naturalHeight / 2, img.naturalWidth, 1).data;
  return Math.floor(row.findIndex((red, i) => i % 4 == 0 && red + row[i + 1] + row[i + 2] > 380) / 4);
}"""


def counter(label="square"):
    return COUNTER.replace("LABEL", json.dumps(label))


@pytest.fixture(scope="module")
def browser():
    with chromium() as made:
        yield made


@pytest.fixture
def visit(browser, serve, camera):
    """Opens a `Tab`. It names the servers' fixtures so that it is closed before them."""
    with contextlib.ExitStack() as stack:
        yield lambda url, **options: stack.enter_context(contextlib.closing(Tab(browser, url, **options)))


@pytest.fixture(scope="module")
def yard(tmp_path_factory, clip):
    """A server that no test changes, whose pipeline takes lines and a zone."""
    folder = tmp_path_factory.mktemp("yard")
    far = {"url": str(clip), "constants": CONSTANTS | {"zone": [0, 0, 4, 4]}}
    sources = write_sources(folder, yard={"url": str(clip), "constants": CONSTANTS}, far=far)
    with serving(folder, *sources, pipeline=counter()) as server:
        server.wait_for("yard", "ended")
        yield server


def tile(page, name):
    return page.locator(".tile").filter(has=page.get_by_role("heading", name=name, exact=True))


def assert_shows_picture(img):
    eventually(lambda: img.evaluate("img => img.naturalWidth"))
    expect(img).to_be_visible()


def assert_moves(img):
    places = set()
    eventually(lambda: places.add(img.evaluate(SQUARE_LEFT)) or len(places - {None, -1}) >= 3)


def assert_fits_the_width(page):
    overflows = "nodes => nodes.filter(n => n.scrollWidth > Math.min(n.clientWidth, 360)).map(n => n.tagName + n.id)"
    assert page.locator("html, dialog[open], .card").evaluate_all(overflows) == []


def wait_for_a_refresh(tab):
    """Waits until one whole round of asking for the status has passed."""
    before = tab.asked_for("v1/status")
    eventually(lambda: tab.asked_for("v1/status") >= before + 2)


def sign_in(tab, token=TOKEN):
    tab.provoked.append("status of 401")
    tab.page.locator("#token").fill(token)
    tab.page.keyboard.press("Enter")


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def on_screen(page, x, y):
    """Where a point of the source is, going by the picture and not by what lies over it."""
    box = page.locator("#viewer-picture").bounding_box()
    return box["x"] + x * box["width"] / SIZE[0], box["y"] + y * box["height"] / SIZE[1]


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=2)
    page.mouse.up()


def drawn(page):
    return yaml.safe_load(page.locator("#yaml").input_value())


def drop(page, name, file):
    dropping = """([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(dropping, [name, list(file)])


def set_hidden(page, hidden):
    """A headless tab is never hidden by itself."""
    hiding = """value => {
      Object.defineProperty(document, "hidden", {value, configurable: true});
      document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hiding, hidden)


def test_trades_the_token_for_a_cookie(serve, camera, visit, tmp_path):
    server = serve(*write_sources(tmp_path, door=camera.url), token=TOKEN)
    server.wait_for("door", frames=1)
    tab = visit(server.url)
    page = tab.page
    sign_in(tab, "wrong ✗")
    expect(page.locator("#sign-in-problem")).to_contain_text("not this server's token")
    expect(page.locator("#dashboard")).to_be_hidden()

    sign_in(tab)
    assert_shows_picture(tile(page, "door").locator("img"))
    kept = "[document.cookie, localStorage.length, sessionStorage.length, document.getElementById('token').value]"
    assert page.evaluate(kept) == ["", 0, 0, ""]
    assert not tab.asked_for(TOKEN)
    page.reload()
    expect(tile(page, "door")).to_be_visible()

    with page.expect_event("load"):
        press(page, "Sign out")
    expect(page.locator("#token")).to_be_focused()
    expect(page.locator(".tile")).to_have_count(0)
    assert page.context.cookies() == []


def test_shows_live_pictures_and_streams_only_the_enlarged_one(door, visit):
    tab = visit(door.url)
    page = tab.page
    assert_moves(tile(page, "door").locator("img"))
    expect(tile(page, "door")).to_contain_text(re.compile(r"Live.*Rate[1-9][\d.]* fpsLatency[\d.]+ m?sDropped\d"))
    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()
    assert not tab.asked_for("stream.mjpg")

    press(page, "Open door")
    assert_moves(page.locator("#viewer-picture"))
    assert tab.asked_for("stream.mjpg") == 1
    with page.expect_event("requestfailed", lambda request: "stream.mjpg" in request.url):
        page.keyboard.press("Escape")

    set_hidden(page, True)
    before = tab.asked_for("/v1/")
    page.wait_for_timeout(1300)
    assert tab.asked_for("/v1/") == before
    set_hidden(page, False)
    assert_moves(tile(page, "door").locator("img"))


def test_shows_sixteen_sources_and_asks_only_for_those_in_view(serve, visit, tmp_path):
    # Each camera's square stands at a place of its own.
    with contextlib.ExitStack() as stack:
        cameras = [stack.enter_context(contextlib.closing(Camera(lambda _, i=i: picture(8 * i), 5))) for i in range(16)]
        server = serve(*write_sources(tmp_path, **{f"camera{i}": one.url for i, one in enumerate(cameras)}))
        server.wait_for("camera15", frames=1)
        tab = visit(server.url, viewport={"width": 400, "height": 600})
        assert_shows_picture(tile(tab.page, "camera0").locator("img"))
        wait_for_a_refresh(tab)
        assert not tab.asked_for("camera15")

        tab.page.set_viewport_size({"width": 1600, "height": 1400})
        for i in range(16):
            img = tile(tab.page, f"camera{i}").locator("img")
            eventually(lambda img=img, i=i: img.evaluate(SQUARE_LEFT) == pytest.approx(8 * i + 1, abs=3))
        expect(tab.page.locator("#overview")).to_contain_text("16 of 16 sources running")


def test_shows_a_lost_camera_and_its_return(serve, camera, visit, tmp_path):
    server = serve(*write_sources(tmp_path, door=camera.url))
    page = visit(server.url).page
    assert_shows_picture(tile(page, "door").locator("img"))
    camera.stop()
    expect(tile(page, "door")).to_contain_text(re.compile("Lost, retrying.*Times lost1"))
    problem = tile(page, "door").locator(".problem")
    eventually(lambda: "" != problem.inner_text() == server.sources()["door"]["problem"])

    press(page, "Open door")
    expect(page.locator("#viewer-state")).to_have_text("Lost, retrying")
    assert_shows_picture(page.locator("#viewer-picture"))
    camera.start()
    assert_moves(page.locator("#viewer-picture"))
    expect(page.locator("#viewer-state")).to_have_text("Live")


def test_shows_events_counts_and_islands(serve, clip, visit, tmp_path):
    server = serve(*write_sources(tmp_path, hall=str(clip)))
    server.wait_for("hall", "ended")
    page = visit(server.url).page
    expect(tile(page, "hall")).to_contain_text("Ended")
    assert_shows_picture(tile(page, "hall").locator("img"))

    # The square goes to the right over a line that is drawn downwards.
    headlines = [re.compile(rf"^track \d+ {what}$") for what in ("left", "crossed line 0", "appeared")]
    expect(page.locator(".event strong")).to_have_text(headlines)
    expect(page.locator(".event small")).to_have_text(["hall · 1.3 s in all", "hall · direction -1", "hall"])
    assert_shows_picture(page.locator(".event img").first)
    crossings = page.locator("#counts li").filter(has_text="Line 0")
    expect(crossings.locator("span")).to_have_text("Line 0, direction -1")
    expect(crossings.locator("strong")).to_have_text("1")

    def leads_with_the_slowest():
        status = server.status()
        stages = [status["reading"] | {"name": "Reading"}, *status["islands"], status["writing"] | {"name": "Writing"}]
        slowest = max(stages, key=lambda stage: stage["seconds"])
        share = slowest["seconds"] / sum(stage["seconds"] for stage in stages)
        shown = page.locator("#islands li").first.locator("span, strong").all_inner_texts()
        return shown == [slowest["name"], f"{share:.0%}"]

    eventually(leads_with_the_slowest)


def test_stops_asking_for_a_picture_that_the_server_has_let_go(yard, visit):
    tab = visit(yard.url)
    tab.provoked.append("v1/events")
    tab.page.route("**/v1/events/*", lambda route: route.fulfill(status=404))
    tab.page.clock.install()
    tab.page.reload()
    expect(tab.page.locator(".thumbnail").first).to_be_attached()
    eventually(lambda: tab.asked_for("v1/events"))
    status = yard.status()
    status["events"] = [event | {"picture": False} for event in status["events"]]
    tab.page.route("**/v1/status", lambda route: route.fulfill(json=status | {"version": "later"}))
    expect(tab.page.locator("#overview")).to_contain_text("later")
    before = tab.asked_for("v1/events")
    tab.page.clock.run_for(2500)  # It would try again after two seconds.
    tab.page.wait_for_timeout(100)
    assert tab.asked_for("v1/events") == before


def test_a_drawn_line_and_zone_work_in_a_sources_file(yard, serve, clip, visit, tmp_path):
    page = visit(yard.url).page
    press(page, "Open yard")
    assert_shows_picture(page.locator("#viewer-picture"))
    press(page, "Draw a line")
    drag(page, (100, 10), (100, 110))
    press(page, "Reverse line")
    drag(page, (10, 10), (30, 10))
    assert drawn(page) == {"constants": {"lines": [[100, 110, 100, 10], [10, 10, 30, 10]]}}
    press(page, "Undo")
    # The arrow starts on the line, and points to the right.
    arrow = page.locator("#sketch .arrow").bounding_box()
    assert arrow["x"] + arrow["width"] / 2 > on_screen(page, 100, 0)[0] + 10

    press(page, "Draw a zone")
    for corner in [(42, 20), (70, 20), (70, 100), (30, 90), (42, 20)]:
        page.mouse.click(*on_screen(page, *corner))
    drag(page, (30, 90), (42, 125))
    corners = [[42, 20], [70, 20], [70, 100], [42, 120]]
    assert drawn(page) == {"constants": {"zone": corners, "lines": [[100, 110, 100, 10]]}}

    (tmp_path / "drawn.yaml").write_text(f"sources:\n  yard:\n    url: {clip}\n" + page.locator("#yaml").input_value())
    server = serve("--sources", "drawn.yaml", "--results", "results.jsonl", pipeline=counter())
    server.wait_for("yard", "ended")
    server.stop()
    outputs = [json.loads(line)["outputs"] for line in (tmp_path / "results.jsonl").read_text().splitlines()]
    # The square's middle is at 20 + 4 * frame until frame 30, so it goes the arrow's way.
    assert [(frame, one["direction"]) for frame, each in enumerate(outputs) for one in each["crossed"]] == [(21, 1)]
    assert [frame for frame, each in enumerate(outputs) if each["inside"]] == list(range(6, 13))


def test_draws_by_keyboard_for_a_pipeline_without_constants(door, visit):
    page = visit(door.url).page
    assert_shows_picture(tile(page, "door").locator("img"))
    # Past "Try a photo" to the tile, and past "Close" to "Draw a line". The cursor starts in the middle.
    for key in ["Tab", "Tab", "Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    for key in ["ArrowUp", "Enter", "ArrowDown", "ArrowDown", "Shift+ArrowLeft", "Enter"]:
        page.keyboard.press(key)
    assert drawn(page) == {"lines": [[80, 50, 79, 70]]}
    for key in ["Control+z", "ArrowRight", "Space"]:
        page.keyboard.press(key)
    assert drawn(page) == {"lines": [[80, 50, 89, 70]]}
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Open door")).to_be_focused()


def test_works_on_a_phone_over_plain_http(serve, clip, visit, tmp_path):
    name = "a_very_long_name_" * 6
    sources = write_sources(tmp_path, **{name: {"url": str(clip), "constants": CONSTANTS}})
    server = serve(*sources, pipeline=counter("long" * 30), token=TOKEN)
    tab = visit(f"http://{INSECURE_HOST}:{server.port}/", **PHONE)
    page = tab.page
    assert not page.evaluate("isSecureContext")
    sign_in(tab)
    expect(page.locator(".event").first).to_be_attached()
    assert_fits_the_width(page)

    page.locator(".tile button").tap()
    assert_shows_picture(page.locator("#viewer-picture"))
    page.get_by_role("button", name="Draw a zone").tap()
    finger = page.context.new_cdp_session(page)
    for kind, points in [("Start", [(20, 30)]), ("Move", [(40, 70)]), ("Move", [(120, 90)]), ("End", [])]:
        touches = [dict(zip("xy", on_screen(page, *point), strict=True)) for point in points]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    page.touchscreen.tap(*on_screen(page, 10, 60))
    assert drawn(page) == {"constants": {"zone": [[20, 30], [120, 30], [120, 90], [20, 90], [10, 60]]}}
    assert_fits_the_width(page)

    text = page.locator("#yaml").input_value()
    press(page, "Copy YAML")
    press(page, "Close")
    drop(page, "photo_" * 20, picture(size=(900, 120)))
    assert_shows_picture(page.locator("#photo-picture"))
    assert_fits_the_width(page)

    other = page.context.new_page()
    other.set_content("<textarea></textarea>")
    other.locator("textarea").press("Control+v")
    expect(other.locator("textarea")).to_have_value(text)


def test_runs_a_dropped_or_chosen_photo(yard, visit):
    tab = visit(yard.url)
    page = tab.page
    expect(page.locator(".tile")).to_have_count(2)
    drop(page, "square.png", picture(100, kind="PNG"))
    assert_shows_picture(page.locator("#photo-picture"))
    assert page.locator("#photo-picture").evaluate(SQUARE_LEFT) == pytest.approx(100, abs=4)
    expect(page.locator("#photo-outputs dd")).to_have_text(["nothing", "1 \N{MULTIPLICATION SIGN} square"])
    assert json.loads(page.locator("#photo-results").input_value())["inside"][0]["box"] == [100, 48, 124, 72]

    page.get_by_label("With the constants of").select_option("far")
    expect(page.locator("#photo-outputs dd")).to_have_text(["nothing", "nothing"])

    tab.provoked.append("v1/run")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a photo")
    chooser.value.set_files({"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"no picture"})
    expect(page.locator("#photo-problem")).to_have_text(yard.request("POST", "/v1/run", b"no picture").error)
    expect(page.locator("#photo-picture")).to_be_hidden()
    expect(page.locator("#photo-results")).to_be_hidden()


def test_names_and_labels_stay_text(serve, camera, visit, tmp_path):
    name = "<img src=x onerror=alert(1)>: \"a\" 'b' #?&%41/../\\ 門\u2028\x85"
    label = "</strong><script>alert(1)</script><b>&amp;"
    sources = write_sources(tmp_path, **{name: {"url": camera.url, "constants": CONSTANTS}})
    server = serve(*sources, pipeline=counter(label))
    page = visit(server.url).page
    assert_shows_picture(page.locator(".tile img"))
    assert page.locator(".tile h3").text_content() == name
    expect(page.locator(".event strong").first).to_contain_text(label)
    expect(page.locator("#counts")).to_contain_text(label)
    drop(page, "<b>.jpg", picture())
    expect(page.locator("#photo-outputs")).to_contain_text(label)
    expect(page.locator("#photo-status")).to_have_text("<b>.jpg")
    press(page, "Close")

    page.locator(".tile button").click()
    assert_shows_picture(page.locator("#viewer-picture"))
    for tool in ["Draw a line", "Draw a zone"]:
        press(page, tool)
        drag(page, (20, 20), (60, 80))
    page.get_by_label("As a whole file").check()
    expect(page.locator("body b, body script, [onerror]")).to_have_count(0)
    (tmp_path / "drawn.yaml").write_text(page.locator("#yaml").input_value())
    assert serve("--sources", "drawn.yaml", pipeline=counter()).wait_for(name)["url"] == camera.url


def test_shows_a_failed_reload_until_one_succeeds(serve, visit):
    server = serve()
    server.pipeline.write_text(PIPELINE.replace("op: track", "op: <b>trakc"))
    server.reload()
    page = visit(server.url).page
    expect(page.get_by_text("There are no sources")).to_be_visible()
    expect(page.locator(".notice")).to_contain_text(re.compile("The reload failed.*<b>trakc"))
    server.pipeline.write_text(PIPELINE)
    server.reload()
    expect(page.locator(".notice")).to_have_count(0)


def test_shows_a_webhook_that_is_down(serve, camera, visit, tmp_path):
    # A socket that does not listen refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        webhook = f"http://127.0.0.1:{closed.getsockname()[1]}"
        page = visit(serve(*write_sources(tmp_path, door=camera.url), "--results", webhook).url).page
        expect(page.locator(".notice")).to_contain_text(
            re.compile(f"Cannot deliver to {webhook}.*connect", re.IGNORECASE)
        )
        expect(page.locator("#deliveries")).to_contain_text(re.compile(r"0 delivered · [1-9]\d* waiting"))


def test_works_under_a_proxys_path_and_outlasts_a_restart(serve, camera, visit, tmp_path):
    def forward(handler):
        if not handler.path.startswith("/cameras/"):
            return handler.send_error(404)
        reply = server.get(handler.path.removeprefix("/cameras"), dict(handler.headers))
        handler.send_response(reply.status)
        handler.send_header("Content-Type", reply.headers["Content-Type"])
        handler.end_headers()
        handler.wfile.write(reply.body)

    server = serve(*write_sources(tmp_path, door=camera.url))
    with web_server(forward) as port:
        tab = visit(f"http://127.0.0.1:{port}/cameras/")
        tab.provoked.append("/cameras/v1/")
        assert_shows_picture(tile(tab.page, "door").locator("img"))
        server.stop()
        expect(tab.page.locator(".notice")).to_contain_text("The server cannot be reached")

        server = serve(*write_sources(tmp_path, gate=camera.url))
        assert_moves(tile(tab.page, "gate").locator("img"))
        expect(tab.page.locator(".tile")).to_have_count(1)
        expect(tab.page.locator(".notice")).to_have_count(0)


@pytest.mark.parametrize("token", ["", TOKEN])
def test_another_sites_page_is_refused(serve, clip, visit, tmp_path, token):
    server = serve(*write_sources(tmp_path, door=str(clip)), token=token)
    server.wait_for("door", "ended")
    tab = visit(server.url)
    if token:
        # The browser sends the cookie from another port's page too.
        sign_in(tab)
    assert_shows_picture(tile(tab.page, "door").locator("img"))

    def other_site(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/html")
        handler.end_headers()
        embeds = f'<img src="{server.url}/v1/sources/door/snapshot.jpg"><iframe src="{server.url}/"></iframe>'
        handler.wfile.write(embeds.encode())

    with web_server(other_site) as port:
        other = tab.page.context.new_page()
        other.goto(f"http://127.0.0.1:{port}/")
        assert other.locator("img").evaluate("img => img.naturalWidth") == 0
        assert other.frames[1].locator("#dashboard").count() == 0
        attempts = """url => Promise.allSettled([
          fetch(`${url}/v1/status`, {credentials: "include"}),
          fetch(`${url}/v1/run`, {method: "POST", body: "photo", mode: "no-cors", credentials: "include"}),
        ]).then(([reading]) => reading.status)"""
        assert other.evaluate(attempts, server.url) == "rejected"
        assert server.refusals("site") == 3

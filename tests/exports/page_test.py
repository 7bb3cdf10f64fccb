"""--format html in Chromium, used with a mouse and a keyboard."""

import os
import shutil

from support import HOSTILE, Case, marked_line, need_module, skip_unless

need_module("selenium")
CHROMIUM = skip_unless(shutil.which("chromium"), "chromium")
DRIVER = skip_unless(shutil.which("chromedriver"), "chromedriver")

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service


class Page(Case):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        for flag in [
            "headless",
            "disable-gpu",
            "disable-quic",
            "no-first-run",
            "disable-sync",
            "disable-background-networking",
            "disable-component-update",
            "window-size=1280,1400",
        ] + ["no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(DRIVER), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        # Exceptions end up here, and so does anything that the page's policy kept from loading.
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *arguments):
        self.browser.get(self.write("report.html", self.report("html", *arguments)).as_uri())

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector,
        )

    def column(self, title):
        return self.texts(f"#rows td:nth-child({1 + self.texts('#columns th').index(title)})")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(40):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element == self.one(selector):
                return
        self.fail(f"the Tab key does not reach {selector}")

    def test_shows_holders_chains_loops_and_requests(self):
        markup = "<b id=x>"
        self.open(self.play("holding", markup))
        self.one("#filter").send_keys("cycle")
        self.assertEqual(self.texts(".loop b"), [f'{markup} "{markup}"', f'{markup} "pong"'])
        self.assertIn(f":{marked_line('the loop')} ", self.texts(".loop .frame")[-1])
        self.one("#filter").clear()
        self.one("#filter").send_keys("overdue")
        self.assertIn("// the holder", self.one(".holder details[open] mark").text)
        self.assertIn(f"held at root.cpp:1 {markup}", self.one(".link").text)
        self.one("#filter").clear()
        self.one("#filter").send_keys("unflushed")
        self.assertIn("// the request", self.one("#detail details[open] mark").text)
        self.assertEqual(self.texts("#x"), [])

    def test_opens_on_the_worst_leak_and_the_line_to_open(self):
        self.open(self.play("leaking"))
        self.assertIn("1 leak (128.0 KiB), 1 suspect", self.one("h1").text)
        self.assertEqual(
            self.texts(".pool"), ["texturesup to 129", "soundsup to 300", "bulletsup to 50"]
        )
        self.assertEqual(self.texts(".scope, .mark"), ["lair", "boss"])
        self.assertEqual(self.column("Objects"), ["128", "300"])
        self.assertEqual(self.column("Since"), ["frame 0", "frame 0"])
        self.assertIn(f"from exported.cpp:{marked_line('the leak')} ", self.column("Created at")[0])
        site, caller = self.texts("#detail [open] mark")
        self.assertTrue(site.endswith("// every texture\n") and caller.endswith("// the leak\n"))
        self.assertIn("draw_score", self.one(".frame:has(.chip)").text)
        self.assertIn("score 0 2,048 frames", self.one("#detail table").text)
        self.assertEqual(
            self.one("#ages figcaption").text, "Ages of these 128\nNone from here has died"
        )
        self.assertGreater(self.one("#curve path").size["height"], 50)

    def test_every_kind_of_report_has_its_verdict_and_rows(self):
        both = ["leak", "suspect"]
        expected = {
            "plain": ("Leaking", both),
            "empty": ("Too short", []),
            "merged": ("Crashed", both),
            "new": ("Misused", ["new leak", "known suspect"]),
            "fixed": ("No worse", ["known suspect", "fixed"]),
            "known": ("No worse", ["known leak", "known suspect"]),
            "between marks": ("Leaking", both),
            "suppressed": ("Leaking", ["leak"]),
            "holders": ("Leaking", ["leak"] * 4 + ["suspect"]),
            "without symbols": ("Leaking", both),
            "without frames": ("Leaking", ["leak"]),
        }
        for name, arguments in self.every_kind_of_command().items():
            with self.subTest(name):
                self.open(*arguments)
                self.assertEqual((*self.texts("#verdict"), self.column("Verdict")), expected[name])
                for row in self.browser.find_elements("css selector", "#rows tr"):
                    row.click()
                    self.assertNotRegex(
                        self.one("main").get_attribute("outerHTML"),
                        r"NaN|undefined|Infinity|\[object",
                    )

    def test_merged_findings_count_their_runs(self):
        self.open(self.play("leaking"), self.play("repaired"))
        self.assertEqual(self.column("Runs"), ["1 of 2", "2 of 2"])

    def test_shows_violations(self):
        self.open(self.play("misusing"))
        self.assertIn('double-destroy in pool "voices", 3 times', self.one("#violations").text)
        self.assertIn("// the violation", self.one("#violations mark").text)

    def test_dragging_shows_what_grew(self):
        self.open(self.play("leaking"))
        plot = self.one("#plot")
        eighth = plot.size["width"] / 8
        for start, end in [(-3, 0), (0, -3)]:  # from the middle
            drag = ActionChains(self.browser).move_to_element_with_offset(plot, start * eighth, 0)
            drag.click_and_hold().move_by_offset((end - start) * eighth, 0).release().perform()
            self.assertEqual(self.one("#list-title").text, "Grew from frame 256 to frame 1,024")
            self.assertEqual(self.column("Pool"), ["bullets", "textures"])
            self.assertEqual(self.column("Grew by"), ["+50", "+48"])
            self.one("#clear").click()
            self.assertEqual(self.column("Pool"), ["textures", "sounds"])

    def test_needs_only_a_keyboard(self):
        self.open(self.play("leaking"))
        self.tab_to("#to")
        self.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
        self.assertEqual(self.column("Grew by"), ["+300", "+2", "+1"])
        self.press(Keys.ESCAPE)
        self.tab_to("#by-Objects")
        self.press(Keys.ENTER)
        self.assertEqual(self.column("Objects"), ["300", "128"])
        self.press(Keys.ENTER)
        self.assertEqual(self.column("Objects"), ["128", "300"])
        self.tab_to("#rows tr")
        self.press(Keys.DOWN)
        self.assertIn("300 sounds", self.one("h3").text)
        self.press("/", "SCORE growing")
        self.assertEqual(self.column("Pool"), ["textures"])
        self.tab_to("#flame .boxes button")
        self.press(Keys.ENTER)
        self.assertEqual(self.texts("#flame > button:focus"), ["textures 129.0 KiB"])

    def test_the_flame_graph_weighs_zooms_and_opens_sites(self):
        self.open(self.play("leaking"))
        self.one("#weight").send_keys("By count")
        self.assertEqual(
            self.texts("#flame > .boxes > * > button"),
            ["sounds 300 objects", "textures 129 objects", "bullets 50 objects"],
        )
        sounds = self.one("#flame [title^=sounds]")
        self.assertAlmostEqual(
            sounds.size["width"] / self.one("#flame").size["width"], 300 / 479, 2
        )
        self.one("#flame [title^=bullets]").click()
        self.one(f"#flame [title*='exported.cpp:{marked_line('the bullets')}']").click()
        self.assertIn("// the bullets", self.one("#detail mark").text)

    def test_follows_the_systems_theme_until_told_otherwise(self):
        def is_dark():
            colour = self.one("body").value_of_css_property("background-color")
            return int(colour.removeprefix("rgba(").split(",")[0]) < 128

        for scheme in ["dark", "light"]:
            self.browser.execute_cdp_cmd(
                "Emulation.setEmulatedMedia",
                {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
            )
            self.open(self.play("short"))
            self.assertEqual(is_dark(), scheme == "dark")
            self.one("#theme").click()
            self.assertEqual(is_dark(), scheme != "dark")

    def test_ten_thousand_sites_make_a_small_page(self):
        self.open(self.play("many"))
        self.assertEqual(self.one("#matches").text, "10,000 sites")
        self.assertLess(len(self.texts("body *")), 2000)
        self.one("#more").click()
        self.assertEqual(len(self.column("Pool")), 100)
        self.press("/", "many.cpp:9876")
        self.assertEqual(self.column("Since"), ["frame 987"])

    def test_hostile_text_stays_text(self):
        for text, shown in HOSTILE.items():
            with self.subTest(text):
                self.open(self.play_hostile(text))
                for selector in [
                    ".pool b",
                    ".mark",
                    "#detail td:first-child",
                    "#rows td:nth-child(2)",
                ]:
                    self.assertEqual(self.texts(selector), [shown], selector)
                self.assertEqual(self.texts("#detail .frame code")[0], f"{shown}.cpp:7")
                self.assertTrue(self.one(".scope").get_attribute("title").startswith(shown))
                self.assertIn(shown, self.texts("#violations pre")[0])
                self.assertEqual(self.texts("#x, img"), [])

    def test_source_lines_stay_text(self):
        source = self.write("a.cpp", "\ufeff1\r\n\t</script><b id=x>\x1b\r\n" + "y" * 999 + "\r\n")
        self.open(self.play("named", "pool", source, "2"))
        self.assertEqual(
            self.texts("#detail details:first-of-type .source > *"),
            ["1\n", "    </script><b id=x>\\x1b\n", "y" * 240 + "…\n"],
        )

    def test_reads_only_modest_regular_source_files(self):
        os.mkfifo(self.directory / "pipe.cpp")
        (self.directory / "folder.cpp").mkdir()
        (self.directory / "link.cpp").symlink_to(self.write("notes.txt", "private\n" * 3))
        os.truncate(self.write("huge.cpp", "private\n" * 3), 17 << 20)
        self.write("brief.cpp", "private\n")
        for name in ["pipe.cpp", "folder.cpp", "notes.txt", "link.cpp", "huge.cpp", "brief.cpp"]:
            with self.subTest(name):
                self.open(self.play("named", "pool", self.directory / name, "2"))
                self.assertIn(f"{name}:2", self.one("#detail div.frame").text)
                self.assertNotIn("private", self.browser.page_source)

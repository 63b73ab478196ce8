from absa.utils.html import write_table_page


def test_markup_is_escaped_and_long_lists_expand(browser, tmp_path):
    markup = "<img src=x onerror=\"document.title='run'\">"
    words = [f"word{number}" for number in range(30)]
    write_table_page(
        tmp_path / "page.html", "Title", markup, [markup], [[markup], [[*words, markup]]]
    )
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    assert "word29" not in page.inner_text("table")
    page.click("summary")
    assert f"word29, {markup}" in page.inner_text("table")
    assert (page.title(), page.locator("img").count()) == ("Title", 0)

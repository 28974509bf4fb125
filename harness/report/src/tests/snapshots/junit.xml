<?xml version="1.0" encoding="utf-8"?>
<testsuites name="uat" tests="18" failures="6" errors="4" time="1.250">
<testsuite name="shop" tests="12" failures="6" errors="3" skipped="0" time="126.262" timestamp="2026-01-02T03:04:05Z">
<testcase name="stored: A title" time="0.012" classname="uat.shop"/>
<testcase name="seen: A title" time="125.000" classname="uat.shop"><system-out><![CDATA[note: this verdict rests on what a person saw
]]></system-out></testcase>
<testcase name="unproved: A title" time="1.250" classname="uat.shop"/>
<testcase name="row[1]: A title" time="0.000" classname="uat.shop"><failure type="EXPECTATION" message="EXPECTATION: status == 201; saw 404"><![CDATA[EXPECTATION: status == 201; saw 404

  --> shop.toml:12:11
   |
12 | expect = ["status == 201"]
   |           ^^^^^^^^^^^^^^^
expected: status == 201
     saw: 404 (integer)

$ curl /orders
line 1
line 2
line 3
line 4
line 5
line 6
line 7
line 8
line 9
line 10
line 11
line 12
line 13
line 14
line 15

The app's log during the case:
POST /orders ]]]]><![CDATA[> ␀
The whole log: out/app.log

at shop/row[1] (shop.toml:12:11)]]></failure><system-out><![CDATA[note: a manual check was left out
[[ATTACHMENT|out/artifacts/page.png]]
]]></system-out></testcase>
<testcase name="row[2]: A title" time="0.000" classname="uat.shop"><failure type="EXPECTATION" message="EXPECTATION: status == 201; saw 404"><![CDATA[EXPECTATION: status == 201; saw 404

  --> shop.toml:12:11
   |
12 | expect = ["status == 201"]
   |           ^^^^^^^^^^^^^^^
expected: status == 201
     saw: 404 (integer)

$ curl /orders
HTTP 404
not found

at shop/row[2] (shop.toml:12:11)]]></failure></testcase>
<testcase name="refused: A title" time="0.000" classname="uat.shop"><error type="VERIFIER_ERROR" message="VERIFIER_ERROR: the plugin ended"><![CDATA[VERIFIER_ERROR: the plugin ended

  --> shop.toml:20:1
   |
20 | text = "GET /orders"
   | ^^^^^^^^^^^^^^^^^^^^
error: the plugin ended
its last words

$ curl /orders

at shop/refused (shop.toml:20:1)]]></error></testcase>
<testcase name="slow: A title" time="0.000" classname="uat.shop"><error type="TIMEOUT" message="TIMEOUT: no answer within 30 s"><![CDATA[TIMEOUT: no answer within 30 s

  --> shop.toml:20:1
   |
20 | text = "GET /orders"
   | ^^^^^^^^^^^^^^^^^^^^
error: no answer within 30 s

$ curl /orders

at shop/slow (shop.toml:20:1)]]></error></testcase>
<testcase name="unchecked: A title" time="0.000" classname="uat.shop"><failure type="UNVERIFIABLE" message="UNVERIFIABLE: it has no expectation"><![CDATA[UNVERIFIABLE: it has no expectation

at shop/unchecked (shop.toml:4:1)]]></failure></testcase>
<testcase name="vacuous: A title" time="0.000" classname="uat.shop"><failure type="VACUOUS" message="VACUOUS: the verify held before the scenario"><![CDATA[VACUOUS: the verify held before the scenario

at shop/vacuous (shop.toml:4:1)]]></failure></testcase>
<testcase name="flaky: A title" time="0.000" classname="uat.shop"><failure type="FLAKY" message="FLAKY: it passed in 2 of 3 rounds"><![CDATA[FLAKY: it passed in 2 of 3 rounds

at shop/flaky (shop.toml:4:1)]]></failure></testcase>
<testcase name="excluded: A title" time="0.000" classname="uat.shop"><failure type="EXCLUDED" message="EXCLUDED: `slow` left it out"><![CDATA[EXCLUDED: `slow` left it out

at shop/excluded (shop.toml:4:1)]]></failure></testcase>
<testcase name="crash: A title" time="0.000" classname="uat.shop"><error type="APP_EXITED" message="APP_EXITED: the app ended with exit code 1"><![CDATA[APP_EXITED: the app ended with exit code 1

the app ended with exit code 1
during `shop/crash`
The end of the log:
panic

at shop/crash (shop.toml:4:1)]]></error></testcase>
</testsuite>
<testsuite name="later" tests="5" failures="0" errors="0" skipped="5" time="0.000" timestamp="2026-01-02T03:04:05Z">
<testcase name="waived: A title" time="0.000" classname="uat.later"><skipped type="WAIVED" message="WAIVED: no &lt;printer&gt; &amp; no paper"><![CDATA[WAIVED: no <printer> & no paper]]></skipped></testcase>
<testcase name="blocked: A title" time="0.000" classname="uat.later"><skipped type="BLOCKED" message="BLOCKED: `later/setup` did not pass"><![CDATA[BLOCKED: `later/setup` did not pass]]></skipped></testcase>
<testcase name="fail-fast: A title" time="0.000" classname="uat.later"><skipped type="FAIL_FAST" message="FAIL_FAST: `shop/row[1]` failed first"><![CDATA[FAIL_FAST: `shop/row[1]` failed first]]></skipped></testcase>
<testcase name="optional: A title" time="0.000" classname="uat.later"><skipped type="OPTIONAL" message="OPTIONAL: the tester left it out"><![CDATA[OPTIONAL: the tester left it out]]></skipped></testcase>
<testcase name="manual: A title" time="0.000" classname="uat.later"><skipped type="MANUAL" message="MANUAL: it needs a person"><![CDATA[MANUAL: it needs a person]]></skipped></testcase>
</testsuite>
<testsuite name="uat" tests="1" failures="0" errors="1" skipped="0" time="0.000" timestamp="2026-01-02T03:04:05Z">
<testcase name="app-stops: A title" time="0.000" classname="uat.uat"><error type="APP_STOP_FAILED" message="APP_STOP_FAILED: port 80 still answers"><![CDATA[APP_STOP_FAILED: port 80 still answers

port 80 still answers

at uat/app-stops (shop.toml:4:1)]]></error></testcase>
</testsuite>
</testsuites>

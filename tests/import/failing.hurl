# Each part after a line of `# --- NAME` is a file by itself. Hurl fails it, and so must its recipe.
# Most would pass if they were translated word for word.

# --- status
GET {{host}}/
HTTP 201

# --- version
GET {{host}}/?old
HTTP/1.1 200

# --- float-is-no-integer
GET {{host}}/?body=1.0
HTTP 200
[Asserts]
jsonpath "$" isInteger

# --- string-has-no-count
GET {{host}}/?body=%22ab%22
HTTP 200
[Asserts]
jsonpath "$" count == 2

# --- one-match-has-no-count
GET {{host}}/?body=[1,2]
HTTP 200
[Asserts]
jsonpath "$[?@ == 2]" count == 1

# --- no-match-has-no-count
GET {{host}}/?body=[1,2]
HTTP 200
[Asserts]
jsonpath "$[?@ == 3]" count == 0

# --- one-match-is-searched-within
GET {{host}}/?body=[%22abc%22]
HTTP 200
[Asserts]
jsonpath "$[*]" not contains "b"

# --- same-instant-other-letters
GET {{host}}/?body=%222030-01-01T00:00:00.000Z%22
HTTP 200
[Asserts]
jsonpath "$" == "2030-01-01T00:00:00Z"

# --- captured-instant-other-letters
GET {{host}}/?body=%222030-01-01T00:00:00.000Z%22
HTTP 200
[Captures]
created_at: jsonpath "$"

GET {{host}}/?body=%222030-01-01T00:00:00Z%22
HTTP 200
[Asserts]
jsonpath "$" == {{created_at}}

# --- quoted-variable-is-text
GET {{host}}/?body=[7]
HTTP 200
[Captures]
id: jsonpath "$[0]"

GET {{host}}/?body=[7]
HTTP 200
[Asserts]
jsonpath "$[0]" == "{{id}}"

# --- quoted-variable-in-a-list
GET {{host}}/?body=[7]
[Options]
variable: id=7
HTTP 200
[Asserts]
jsonpath "$" contains "{{id}}"

# --- quoted-variable-in-a-filter
GET {{host}}/?body=[7]
[Options]
variable: id=7
HTTP 200
[Asserts]
jsonpath "$[?@ == '{{id}}']" exists

# --- variable-in-a-pattern
GET {{host}}/?body=a%2Bb
[Options]
variable: text=a+b
HTTP 200
[Asserts]
body matches "^{{text}}$"

# --- assert-sees-the-new-capture
GET {{host}}/?body=[1,1]
HTTP 200
[Captures]
n: jsonpath "$[0]"

GET {{host}}/?body=[2,1]
HTTP 200
[Captures]
n: jsonpath "$[0]"
[Asserts]
jsonpath "$[1]" == {{n}}

# --- repeated-header-is-a-list
GET {{host}}/?header=Vary:%20Accept&header=Vary:%20Origin
HTTP 200
[Asserts]
header "Vary" contains "Acc"

# --- one-header-is-no-list
GET {{host}}/?header=Vary:%20Accept,%20Origin
HTTP 200
Vary: Accept

# --- cookie-of-an-earlier-response
GET {{host}}/?header=Set-Cookie:%20a=1

GET {{host}}/
HTTP 200
[Asserts]
cookie "a" == "1"

# --- body-is-compared-as-text
GET {{host}}/?body=[1,2]
HTTP 200
[1, 2]

# --- missing-capture
GET {{host}}/?body=[1]
HTTP 200
[Captures]
n: jsonpath "$[?@ == 2]"

# --- too-many-redirects
GET {{host}}/?status=302&header=Location:%20/end
[Options]
location: true
max-redirs: 0

# --- method-after-a-redirect
PUT {{host}}/?status=302&header=Location:%20/end
[Options]
location: true
HTTP 200
[Asserts]
jsonpath "$.method" == "PUT"

# --- variable-is-pasted-into-a-url
GET {{host}}/{{folder}}
[Options]
variable: folder=a/b
HTTP 200
[Asserts]
jsonpath "$.target" == "/a%2Fb"

# --- retries-run-out
GET {{host}}/?status=503
[Options]
retry: 2
retry-interval: 10
HTTP 200

# --- body-is-not-utf-8
GET {{host}}/?hex=61ff
HTTP 200
[Asserts]
body contains "a"

# --- retries-are-counted
GET {{host}}/counted/{{run}}
[Options]
retry: 2
retry-interval: 300
HTTP 200
[Asserts]
jsonpath "$.calls" >= 4

# --- any-variable-may-be-an-instant
GET {{host}}/?body=[%222030-01-01T00:00:00Z%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/?body=[%222030-01-01T01:00:00%2B01:00%22]
HTTP 200
[Asserts]
jsonpath "$[0]" == {{x}}

# --- instant-within-a-list
GET {{host}}/?body=[[%222030-01-01T00:00:00Z%22]]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/?body=[%222030-01-01T01:00:00%2B01:00%22]
HTTP 200
[Asserts]
jsonpath "$" == {{x}}

# --- instant-among-items
GET {{host}}/?body=[%222030-01-01T00:00:00Z%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/?body=[%222030-01-01T01:00:00%2B01:00%22]
HTTP 200
[Asserts]
jsonpath "$" contains {{x}}

# --- instant-in-a-filter
GET {{host}}/?body=[%222030-01-01T00:00:00Z%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/?body=[%222030-01-01T01:00:00%2B01:00%22]
HTTP 200
[Asserts]
jsonpath "$[?@ == '{{x}}']" exists

# --- order-of-instants-in-a-filter
GET {{host}}/?body=[[%222030-01-01T00:00:00Z%22,%222030-01-01T01:00:00%2B01:00%22]]
HTTP 200
[Asserts]
jsonpath "$[?(@[0] >= @[1] && @[0])]" exists

# --- instant-of-the-same-response
GET {{host}}/?body=[%222030-01-01T00:00:00Z%22,%222030-01-01T01:00:00%2B01:00%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"
[Asserts]
jsonpath "$[1]" == {{x}}

# --- given-digits-are-a-number
GET {{host}}/?body=[%227%22]
HTTP 200
[Asserts]
jsonpath "$[0]" == {{seven}}

# --- given-digits-among-items
GET {{host}}/?body=[%227%22]
HTTP 200
[Asserts]
jsonpath "$" contains {{seven}}

# --- captured-slash-is-pasted
GET {{host}}/?body=[%22a/b%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/{{x}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/a%2Fb"

# --- captured-percent-is-pasted
GET {{host}}/?body=[%22a%2541%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/?q={{x}}
HTTP 200
[Asserts]
jsonpath "$.query[0][1]" == "a%41"

# --- given-ampersand-is-pasted
GET {{host}}/?q={{pair}}
HTTP 200
[Asserts]
jsonpath "$.query" count == 1

# --- space-is-no-url
GET {{host}}/?body=[%22a+b%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/{{x}}
HTTP 200

# --- byte-order-mark-before-json
GET {{host}}/?hex=efbbbf5b315d
HTTP 200
[Asserts]
jsonpath "$[0]" == 1

# --- byte-order-mark-before-text
GET {{host}}/?hex=efbbbf61&type=text/plain
HTTP 200
[Asserts]
body == "a"

# --- unknown-charset
GET {{host}}/?body=[1]&type=application/json;charset=nonesuch
HTTP 200
[Asserts]
jsonpath "$[0]" == 1

# --- quoted-charset
GET {{host}}/?body=[1]&type=application/json;charset=%22utf-8%22
HTTP 200
[Asserts]
jsonpath "$[1]" not exists

# --- json-is-not-utf-8
GET {{host}}/?hex=5b312c22ff225d
HTTP 200
[Asserts]
jsonpath "$[0]" == 1

# --- charset-of-a-meta-tag
GET {{host}}/?type=text/html&hex=3c6d65746120636861727365743d226c6174696e31223ee9
HTTP 200
[Asserts]
body contains "é"

# --- unknown-compression
GET {{host}}/?body=[1]&header=Content-Encoding:%20utf-8
HTTP 200
[Asserts]
jsonpath "$[0]" == 1

# --- unknown-compression-has-no-size
GET {{host}}/?body=[1]&header=Content-Encoding:%20utf-8
HTTP 200
[Asserts]
bytes count == 3

# --- xpath-name-in-a-namespace
GET {{host}}/?type=application/xml&body=%3Ca%20xmlns%3D%22urn%3Aa%22%3E%3Cb/%3E%3C/a%3E
Accept: application/xml
HTTP 200
[Asserts]
xpath "//b" exists

# --- xpath-prefix-with-two-meanings
GET {{host}}/?type=application/xml&body=%3Cp%3Aa%20xmlns%3Ap%3D%22urn%3Aa%22%3E%3Cp%3Ab%20xmlns%3Ap%3D%22urn%3Ab%22/%3E%3C/p%3Aa%3E
Accept: application/xml
HTTP 200
[Asserts]
xpath "/p:a" exists

# --- xpath-of-html
GET {{host}}/?type=text/html&body=%3Ctable%3E%3Ctr%3E%3Ctd%3E
Accept: application/xml
HTTP 200
[Asserts]
xpath "//tbody" exists

# --- xpath-string
GET {{host}}/?type=application/xml&body=%3Ca%3E%3Cb%3E%20x%3C/b%3E%3C/a%3E
Accept: application/xml
HTTP 200
[Asserts]
xpath "string(//b)" == "x"

# --- xpath-absence
GET {{host}}/?type=application/xml&body=%3Ca%3E%3Cb/%3E%3C/a%3E
Accept: application/xml
HTTP 200
[Asserts]
xpath "//b" not exists

# --- captured-float-is-rewritten
GET {{host}}/?body=[1.50]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/{{x}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/1.50"

# --- float-of-an-option-is-rewritten
GET {{host}}/{{x}}
[Options]
variable: x=1.50
HTTP 200
[Asserts]
jsonpath "$.target" == "/1.50"

# --- outside-number-loses-its-zeros
GET {{host}}/{{zeros}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/007"

# --- outside-number-in-quotes
GET {{host}}/?body=["1.50"]
HTTP 200
[Asserts]
jsonpath "$[0]" == "{{price}}"

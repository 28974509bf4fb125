# Each part after a line of `# --- NAME` is a file by itself. Hurl fails it, and so must its recipe,
# by an expectation. Most would pass if they were translated word for word.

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

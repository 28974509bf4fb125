# Each part after a line of `# --- NAME` is a file by itself. Hurl passes it, and so must its recipe.

# --- any-status
GET {{host}}/?status=500

GET {{host}}/?status=404
HTTP *
[Asserts]
status != 200

GET {{host}}/?status=302&old
HTTP/1.0 302

GET {{host}}/?status=418
HTTP/1.1 *
[Asserts]
status >= 400
status < 500
version == "1.1"
duration < 20000

# --- request-sections
PURGE {{host}}/a%20b?x=1 # a remark
X-One: a \#1
X-Two: 1
X-Two: 2
[Query]
q: a b&c=é
q: \u{7b}\u{7b}x}}
[BasicAuth]
ann: open
[Cookies]
theme: dark
lang: en
HTTP 200
[Asserts]
jsonpath "$.method" == "PURGE"
jsonpath "$.target" startsWith "/a%20b?x=1&"
jsonpath "$.query[1][1]" == "a b&c=é"
jsonpath "$.query[2][1]" == "\u{7b}\u{7b}x}}"
jsonpath "$.headers['x-one']" == "a #1"
jsonpath "$.headers['x-two']" == "1|2"
jsonpath "$.headers.authorization" == "Basic YW5uOm9wZW4="
jsonpath "$.headers.cookie" == "theme=dark; lang=en"
jsonpath "$.headers.accept" == "*/*"

# --- forms
POST {{host}}/
[FormParams]
name: Ann O'Neil
tag: a&b
HTTP 200
[Asserts]
jsonpath "$.form[0][1]" == "Ann O'Neil"
jsonpath "$.form[1][1]" == "a&b"

POST {{host}}/
[Multipart]
title: Dune
note: file,files/note.txt;
other: file, files/note.txt; text/csv
HTTP 200
[Asserts]
jsonpath "$.parts[0].text" == "Dune"
jsonpath "$.parts[1].text" == "hello file\n"
jsonpath "$.parts[1].type" == "text/plain"
jsonpath "$.parts[1].filename" == "files/note.txt"
jsonpath "$.parts[2].type" == "text/csv"

# --- bodies
POST {{host}}/
{"a": [1, 2.5, true], "b": {"c": "it's # {{host}}"}}
HTTP 200
[Asserts]
jsonpath "$.headers['content-type']" == "application/json"
jsonpath "$.json.a[1]" == 2.5
jsonpath "$.json.b.c" == "it's # {{host}}"

POST {{host}}/
<?xml version="1.0"?>
<a b=">"><!-- <c> --><d/>{{x}}</a>
HTTP 200
[Asserts]
jsonpath "$.headers['content-type']" == "application/xml"
jsonpath "$.text" endsWith "<d/>\u{7b}\u{7b}x}}</a>"

POST {{host}}/
```
one \n
two
```
HTTP 200
[Asserts]
jsonpath "$.headers['content-type']" not exists
jsonpath "$.text" == "one \\n\ntwo\n"

POST {{host}}/
```graphql
query Q($n: Int) { book(title: "Dune") { id } }
variables { "n": 1 }
```
HTTP 200
[Asserts]
jsonpath "$.json.query" == "query Q($n: Int) { book(title: \"Dune\") { id } }"
jsonpath "$.json.variables.n" == 1

PUT {{host}}/
`a\tb`
HTTP 200
[Asserts]
jsonpath "$.text" == "a\tb"

PUT {{host}}/
base64, aGk=;
HTTP 200
[Asserts]
jsonpath "$.text" == "hi"

PUT {{host}}/
file,files/note.txt;
HTTP 200
[Asserts]
jsonpath "$.text" == "hello file\n"
jsonpath "$.headers['content-type']" not exists

# --- captures
GET {{host}}/
[Query]
body: {"id": 7, "items": [{"sku": "a", "n": 1}, {"sku": "b", "n": 2}], "code": "x-42", "quote": "a\\"b"}
header: Location: /next/page?a=1%202
header: Set-Cookie: sid=abc; Path=/
HTTP 200
[Captures]
id: jsonpath "$.id"
quote: jsonpath "$.quote"
sku: jsonpath "$.items[?(@.n == 2)].sku"
skus: jsonpath "$.items[*].sku"
last: jsonpath "$.items[*].n" last
total: jsonpath "$.items" count
number: jsonpath "$.code" regex "x-(\\d+)" toInt
word: regex /"code": "(\w)/
next: header "Location"
sid: cookie "sid" redact
code: status
[Asserts]
variable "id" == 7
variable "skus" count == 2
jsonpath "$.items[1].n" == {{total}}

POST {{host}}{{next}}
{"id": {{id}}, "text": "{{id}}", "quote": "{{quote}}", "skus": ["a", "b"], "none": null,
 "all": "{{sku}} {{last}} {{total}} {{number}} {{word}} {{sid}} {{code}}"}
HTTP 200
[Asserts]
jsonpath "$.target" == "/next/page?a=1%202"
jsonpath "$.json.id" == {{id}}
jsonpath "$.json.id" < {{number}}
jsonpath "$.json.text" == "{{id}}"
jsonpath "$.json.text" matches "^{{id}}$"
jsonpath "$.json.quote" == "a\"b"
jsonpath "$.json.skus" == {{skus}}
jsonpath "$.json.skus[?@ == '{{sku}}']" exists
jsonpath "$.json[?@ == {{id}}]" exists
jsonpath "$.json.none" == null
jsonpath "$.json.all" == "b 2 2 42 x abc 200"
jsonpath "$.headers.cookie" == "sid=abc"

# --- implied-asserts
GET {{host}}/
[Query]
body: {"a": 1}
header: Vary: Accept
header: Vary: Origin
header: Cache-Control: no-cache, max-age=0
header: Set-Cookie: a=1
header: Set-Cookie: b=2; Path=/x; HttpOnly; Max-Age=60
HTTP 200
content-type: application/json
Vary: Accept
Vary: Origin
Cache-Control: no-cache, max-age=0
Set-Cookie: a=1
[Asserts]
header "Vary" count == 2
header "Vary" contains "Origin"
header "Cache-Control" contains "max-age"
cookie "b" == "2"
cookie "b[Path]" == "/x"
cookie "b[HttpOnly]" exists
cookie "b[Secure]" not exists
cookie "b[Max-Age]" == 60
cookie "c" not exists
bytes count == 8
{"a": 1}

GET {{host}}/?hex=00ff10&type=image/png
HTTP 200
hex,00ff10;

# --- redirects
GET {{host}}/?status=302&header=Location:%20/end
HTTP 302
Location: /end

POST {{host}}/?status=301&header=Location:%20/%3Fstatus%3D307%26header%3DLocation:%2520/end
[Options]
location: true
max-redirs: 2
HTTP 200
[Asserts]
url == "{{host}}/end"
redirects count == 2
redirects nth 0 location contains "status=307"
redirects nth 1 location endsWith "/end"
jsonpath "$.method" == "GET"

# --- options
GET {{host}}/retried/{{run}}
[Options]
retry: 20
retry-interval: 200ms
delay: 10
HTTP 200
[Asserts]
jsonpath "$.calls" >= 3

POST {{host}}/repeated/{{run}}
[Options]
repeat: 3

POST {{host}}/repeated/{{run}}
[Options]
skip: true
HTTP 500

POST {{host}}/repeated/{{run}}
[Options]
compressed: true
insecure: true
user: ann:open
header: X-More: yes
max-time: 20s
HTTP 200
Content-Encoding: gzip
[Asserts]
jsonpath "$.calls" == 4
jsonpath "$.headers['x-more']" == "yes"
jsonpath "$.headers.authorization" == "Basic YW5uOm9wZW4="

# --- variables
POST {{host}}/
[Options]
variable: n=1
variable: once={{newUuid}}
variable: path=/a/b
variable: greeting="hi {{n}}"
{"n": {{n}}, "once": "{{once}}"}
HTTP 200
[Captures]
first: jsonpath "$.json.once"
[Asserts]
jsonpath "$.json.n" == {{n}}
jsonpath "$.json.once" isUuid

POST {{host}}/x{{path}}
[Options]
variable: n=2
{"n": {{n}}, "at": "{{newDate}}"}
HTTP 200
[Asserts]
jsonpath "$.target" == "/x/a/b"
jsonpath "$.json.at" isIsoDate
jsonpath "$.json.n" == 2

GET {{host}}/{{n}}/{{once}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/2/{{first}}"

GET {{host}}/?body=%222%22
[Options]
variable: copy={{n}}
HTTP 200
[Asserts]
jsonpath "$" == {{copy}}

# --- filters
GET {{host}}/
[Query]
body: {"n": "42", "f": "1.5", "u": "a%20b", "b": "aGk=", "j": "{\\"a\\": [1]}", "l": [3, 4, 5]}
HTTP 200
[Asserts]
jsonpath "$.n" toInt == 42
jsonpath "$.f" toFloat > 1.4
jsonpath "$.u" urlDecode == "a b"
jsonpath "$.b" base64Decode utf8Decode == "hi"
jsonpath "$.n" utf8Encode base64Encode == "NDI="
jsonpath "$.j" jsonpath "$.a[0]" == 1
jsonpath "$.l" nth -1 == 5
jsonpath "$.l" first toString == "3"
jsonpath "$.l[?@ > 4]" == 5
jsonpath "$.l[?@ > 3]" count == 2
jsonpath "$.l[?@ > 5]" not exists
jsonpath "$.*" count == 6
jsonpath "$[?count($.*) == 6]" exists
regex "\"n\": \"(\\d+)" exists

# --- last-retry
GET {{host}}/last/{{run}}
[Options]
retry: 2
retry-interval: 10
HTTP 200
[Asserts]
jsonpath "$.calls" == 3

# --- instants
GET {{host}}/?body=[%222030-01-01T00:00:00Z%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/?body=[%222030-01-01T00:00:00Z%22,%222030-01-01T01:00:00%2B01:00%22]
HTTP 200
[Asserts]
jsonpath "$[0]" == {{x}}
jsonpath "$[1]" != {{x}}
jsonpath "$" contains {{x}}
jsonpath "$[0]" contains "{{x}}"
jsonpath "$[?@ == '{{x}}']" == "2030-01-01T00:00:00Z"
jsonpath "$[?@ != '2030-01-01T00:00:00Z']" endsWith ":00"
jsonpath "$[?(@ > $[0])]" endsWith ":00"

# --- given-variables
GET {{host}}/?body=[7,%22ab%22]
HTTP 200
[Asserts]
jsonpath "$[0]" == {{seven}}
jsonpath "$[1]" == {{word}}
jsonpath "$" contains {{seven}}

# --- pasted-values
GET {{host}}/?body=[%22a/b%2541%22]
HTTP 200
[Captures]
x: jsonpath "$[0]"

GET {{host}}/{{x}}?q={{pair}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/a/b%41?q=a&b=c"

# --- charsets
GET {{host}}/?hex=5b22e9225d&type=application/json;%20charset=latin1
HTTP 200
[Asserts]
jsonpath "$[0]" == "é"

GET {{host}}/?hex=efbbbf61efbfbd&type=text/plain
HTTP 200
[Asserts]
body startsWith "\u{feff}a"

GET {{host}}/?hex=ff&type=text/plain;charset=nonesuch
HTTP 200

# --- xpath
GET {{host}}/?type=application/xml&body=%3Ca%20xmlns%3D%22urn%3Aa%22%20xmlns%3Ap%3D%22urn%3Ap%22%3E%3Cb%20n%3D%221%22%3Ex%20%3C%21%5BCDATA%5B%3Cy%5D%5D%3E%3C/b%3E%3Cb%20n%3D%222%22/%3E%3Cp%3Ac%3E7%3C/p%3Ac%3E%3C/a%3E
HTTP 200
Content-Type: application/xml
[Captures]
n: xpath "string(//_:b[2]/@n)"
[Asserts]
xpath "string(//_:b)" == "x <y"
xpath "normalize-space(//p:c)" toInt == 7
xpath "//_:b" count == 2
xpath "count(//_:b[@n > 1])" == 1
xpath "boolean(//p:c)" == true
xpath "//_:b[@n = '2']" exists
xpath "//b" not exists

GET {{host}}/?n={{n}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/?n=2"

# --- numbers-as-hurl-writes-them
GET {{host}}/{{zero}}/{{small}}/{{large}}
[Options]
variable: zero=-0
variable: small=0.00000010
variable: large=1000000000000000000000.0
HTTP 200
[Asserts]
jsonpath "$.target" == "/0/0.0000001/1000000000000000000000.0"

# --- variables-from-outside-have-types
POST {{host}}/{{zeros}}/{{price}}/{{plus}}/{{power}}/{{quoted}}/{{word}}
X-Alone: {{price}}
X-Within: n{{zeros}}
[Query]
q: {{power}}
[Cookies]
c: {{plus}}
{ "number": {{zeros}}, "text": "{{price}}", "quoted": "{{quoted}}" }
HTTP 200
[Asserts]
jsonpath "$.target" == "/7/1.5/1/1000.0/007/ab?q=1000.0"
jsonpath "$.headers['x-alone']" == "1.5"
jsonpath "$.headers['x-within']" == "n7"
jsonpath "$.headers.cookie" == "c=1"
jsonpath "$.json.number" == 7
jsonpath "$.json.number" >= {{zeros}}
jsonpath "$.json.text" == "1.5"
jsonpath "$.json.text" == "{{price}}"
jsonpath "$.json.quoted" == "007"
jsonpath "$.target" matches "^/{{zeros}}/"
jsonpath "$.query[?@[1] == '{{power}}'][0]" == "q"

POST {{host}}/{{copy}}
[Options]
variable: copy={{zeros}}
`{{price}}`
HTTP 200
[Asserts]
jsonpath "$.target" == "/7"
jsonpath "$.text" == "1.5"

GET {{host}}/?body=["007"]
HTTP 200
[Captures]
zeros: jsonpath "$[0]"

GET {{host}}/{{zeros}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/007"

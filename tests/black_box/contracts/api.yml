openapi: 3.0.3
info: { title: Pets, version: "1" }
servers: [{ url: /v1 }]
paths:
  /pets/{id}:
    get:
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer, minimum: 1 } }
        - { name: tags, in: query, explode: false, schema: { type: array, items: { type: integer } } }
        - { name: sort, in: query, schema: { type: string, enum: [up, down] } }
        - name: where
          in: query
          style: deepObject
          explode: true
          schema: { type: object, properties: { age: { type: integer } } }
      responses:
        "200":
          description: A pet
          content: { application/json: { schema: { $ref: "parts/schemas.yml#/Pet" } } }
        4XX:
          description: A refusal
          content: { application/problem+json: { schema: { type: object, required: [title] } } }
  /pets/count:
    get:
      responses:
        2XX:
          description: How many
          headers: { X-Total: { required: true, schema: { type: integer } } }
          content: { text/*: { schema: { type: string, maxLength: 3 } } }
        "302":
          description: Elsewhere
          headers: { X-Why: { required: true, schema: { type: string } } }
  /users:
    post:
      security: [{ token: [] }, { session: [] }]
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "parts/schemas.yml#/User" } }
          application/x-www-form-urlencoded: { schema: { $ref: "parts/schemas.yml#/User" } }
          multipart/form-data: { schema: { $ref: "parts/schemas.yml#/User" } }
      responses:
        "201":
          description: The user
          content: { application/json: { schema: { $ref: "parts/schemas.yml#/User" } } }
        default: { description: Anything else }
  /odd:
    get:
      responses:
        "200":
          description: These cannot be held to their schemas
          content:
            application/json: { schema: { type: text } }
            application/xml: { schema: { type: object } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
    session: { type: apiKey, in: cookie, name: sid }

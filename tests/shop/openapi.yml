openapi: 3.0.3
info: { title: Bookshop, version: "1" }

paths:
  /api/tokens:
    post:
      summary: Trade a name and a password for a token
      security: [{ password: [] }]
      responses:
        201:
          description: The token
          content:
            application/json:
              schema:
                type: object
                required: [token, account]
                properties: { token: { type: string }, account: { type: string } }
        401: { $ref: "#/components/responses/Unauthorized" }
  /api/books:
    get:
      summary: Search by title or author
      parameters: [{ $ref: "#/components/parameters/Query" }]
      responses:
        200:
          description: The books
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Book" } }
  /api/books/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: Read a book
      responses:
        200: { $ref: "#/components/responses/Book" }
        404: { $ref: "#/components/responses/Refusal" }
  /api/books/{id}/restock:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Book a delivery, as the manager
      security: [{ token: [] }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [copies]
              properties: { copies: { type: integer, minimum: 1, maximum: 1000, example: 5 } }
      responses:
        200: { $ref: "#/components/responses/Book" }
        401: { $ref: "#/components/responses/Unauthorized" }
        4XX: { $ref: "#/components/responses/Refusal" }
  /api/orders:
    get:
      summary: List the caller's orders
      security: [{ token: [] }]
      responses:
        200:
          description: The orders
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Order" } }
        401: { $ref: "#/components/responses/Unauthorized" }
    post:
      summary: Place an order
      security: [{ token: [] }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
      responses:
        201: { $ref: "#/components/responses/Order" }
        401: { $ref: "#/components/responses/Unauthorized" }
        4XX: { $ref: "#/components/responses/Refusal" }
  /api/orders/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: Read an order
      security: [{ token: [] }]
      responses:
        200: { $ref: "#/components/responses/Order" }
        401: { $ref: "#/components/responses/Unauthorized" }
        404: { $ref: "#/components/responses/Refusal" }
  /api/orders/{id}/cancel:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Cancel an order
      security: [{ token: [] }]
      responses:
        200: { $ref: "#/components/responses/Order" }
        401: { $ref: "#/components/responses/Unauthorized" }
        4XX: { $ref: "#/components/responses/Refusal" }
  /api/orders/{id}/pay:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Pay for an order
      security: [{ token: [] }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [card]
              properties: { card: { type: string, minLength: 1, example: tok_visa } }
      responses:
        201:
          description: The provider's charge
          content:
            application/json:
              schema:
                type: object
                required: [order, charge]
                properties: { order: { type: integer }, charge: { type: string } }
        401: { $ref: "#/components/responses/Unauthorized" }
        4XX: { $ref: "#/components/responses/Refusal" }
        503: { $ref: "#/components/responses/Refusal" }

  /healthz:
    get:
      summary: Whether the shop can reach its database
      responses:
        200: { description: It can, content: { application/json: {} } }

  # The pages.
  /:
    get:
      summary: The catalogue
      parameters: [{ $ref: "#/components/parameters/Query" }]
      responses:
        200: { $ref: "#/components/responses/Page" }
  /books/{id}:
    get:
      summary: A book, with its order form
      parameters: [{ $ref: "#/components/parameters/Id" }]
      responses:
        200: { $ref: "#/components/responses/Page" }
        404: { $ref: "#/components/responses/Page" }
  /login:
    get:
      summary: The form for signing in
      responses:
        200: { $ref: "#/components/responses/Page" }
    post:
      summary: Sign in
      responses:
        303: { $ref: "#/components/responses/Redirect" }
        4XX: { $ref: "#/components/responses/Page" }
  /logout:
    post:
      summary: Sign out
      responses:
        303: { $ref: "#/components/responses/Redirect" }
        403: { $ref: "#/components/responses/Page" }
  /orders:
    get:
      summary: The customer's orders
      responses:
        200: { $ref: "#/components/responses/Page" }
        303: { $ref: "#/components/responses/Redirect" }
    post:
      summary: Place an order by the form
      security: [{ session: [] }]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: "#/components/schemas/NewOrder" }
      responses:
        201: { $ref: "#/components/responses/Page" }
        4XX: { $ref: "#/components/responses/Page" }

components:
  securitySchemes:
    password: { type: http, scheme: basic }
    token: { type: http, scheme: bearer }
    session: { type: apiKey, in: cookie, name: shop_session }
  parameters:
    Id: { name: id, in: path, required: true, schema: { type: integer }, example: 1 }
    Query: { name: q, in: query, schema: { type: string }, example: austen }
  responses:
    Book:
      description: The book
      content: { application/json: { schema: { $ref: "#/components/schemas/Book" } } }
    Order:
      description: The order
      content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
    Refusal:
      description: Why it was not done
      content: { application/json: { schema: { $ref: "#/components/schemas/Refusal" } } }
    Unauthorized:
      description: The credentials are missing or wrong
      headers: { WWW-Authenticate: { required: true, schema: { type: string } } }
      content: { application/json: { schema: { $ref: "#/components/schemas/Refusal" } } }
    Page:
      description: A page
      content: { text/html: {} }
    Redirect:
      description: The page to go to
      headers: { Location: { required: true, schema: { type: string } } }
  schemas:
    Book:
      type: object
      additionalProperties: false
      required: [id, title, author, price_cents, stock]
      properties:
        id: { type: integer }
        title: { type: string }
        author: { type: string }
        price_cents: { type: integer, minimum: 0 }
        stock: { type: integer, minimum: 0 }
    NewOrder:
      type: object
      required: [book, quantity]
      properties:
        book: { type: integer, example: 1 }
        quantity: { type: integer, minimum: 1, maximum: 10, example: 2 }
        note: { type: string, maxLength: 200, nullable: true }
    Order:
      type: object
      required: [id, account, book_id, title, quantity, total_cents, note, state]
      properties:
        id: { type: integer }
        account: { type: string }
        book_id: { type: integer }
        title: { type: string }
        quantity: { type: integer, minimum: 1 }
        total_cents: { type: integer, minimum: 0 }
        note: { type: string }
        state: { type: string, enum: [placed, confirmed, cancelled] }
    Refusal:
      type: object
      required: [error]
      properties: { error: { type: string } }

Pet:
  oneOf: [{ $ref: "#/Cat" }, { $ref: "#/Dog" }]
  discriminator: { propertyName: kind, mapping: { cat: "#/Cat", dog: "#/Dog" } }
Cat:
  type: object
  required: [kind]
  properties:
    kind: { type: string }
    lives: { type: integer, minimum: 0, exclusiveMinimum: true }
    born: { type: string, format: date, nullable: true }
Dog:
  type: object
  required: [kind]
  properties:
    kind: { type: string }
    friends: { type: array, items: { $ref: "#/Pet" } }
User:
  type: object
  required: [id, password]
  properties:
    id: { type: integer, readOnly: true }
    password: { type: string, writeOnly: true }
    age: { type: integer, format: int32 }

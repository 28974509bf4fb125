-- The tables and the catalogue, for SQLite and PostgreSQL alike.
-- GENERATED_ID stands for each one's way to number rows.

create table if not exists books (
    id bigint primary key,
    title text not null,
    author text not null,
    price_cents bigint not null,
    stock bigint not null check (stock >= 0)
);

create table if not exists accounts (
    name text primary key,
    role text not null,
    password_digest text not null
);

create table if not exists orders (
    id GENERATED_ID,
    account text not null references accounts (name),
    book_id bigint not null references books (id),
    quantity bigint not null,
    total_cents bigint not null,
    note text not null,
    state text not null,
    placed_ms bigint not null
);

-- `charge` is null while the provider is being asked.
create table if not exists payments (
    order_id bigint primary key references orders (id),
    charge text
);

-- These two stay empty when the shop has Redis.
create table if not exists sessions (
    token text primary key,
    account text not null,
    expires_ms bigint not null
);

create table if not exists book_views (
    book_id bigint primary key,
    views bigint not null
);

insert into books (id, title, author, price_cents, stock) values
    (1, 'Frankenstein', 'Mary Shelley', 1200, 500),
    (2, 'Pride and Prejudice', 'Jane Austen', 950, 500),
    (3, 'Persuasion', 'Jane Austen', 875, 500),
    (4, 'Moby-Dick', 'Herman Melville', 1450, 500),
    (5, 'Les Misérables', 'Victor Hugo', 1800, 500),
    (6, 'The Time Machine', 'H. G. Wells', 700, 500),
    (7, 'Gulliver''s Travels', 'Jonathan Swift', 1025, 500),
    (8, 'Middlemarch', 'George Eliot', 1575, 500),
    (9, 'Jane Eyre', 'Charlotte Brontë', 1100, 500),
    (10, 'Treasure Island', 'Robert Louis Stevenson', 825, 500),
    (11, 'Dracula', 'Bram Stoker', 990, 500),
    (12, 'Don Quixote', 'Miguel de Cervantes', 2100, 0)
on conflict (id) do nothing;

//! The path that the first recipe asks for, by framework.

use crate::detect::project;

/// The first request of the recipe, or nothing if it would pass on a 404.
#[track_caller]
fn path(files: &[(&str, &str)]) -> Option<String> {
    let sandbox = project(files).file("Procfile", "web: ./shop");
    sandbox.uat(&["init"]).exits(0);
    let recipe = sandbox.read("recipes/smoke.toml");
    let path = recipe.lines().find_map(|it| it.strip_prefix("text = \"GET ")?.strip_suffix('"'));
    path.filter(|_| !recipe.contains("a 404 passes")).map(str::to_owned)
}

#[test]
fn express_routers_are_followed_through_their_files() {
    let files = [
        ("app.js", "const api = require('./routes');\napp.use('/api', api);"),
        (
            "routes/index.js",
            "import { books } from './books.js';\nrouter.use('/books', books);\nexport default router;",
        ),
        (
            "routes/books.ts",
            "books.get('/:id', one);\nbooks.get('/mine', requireAuth, own);\nbooks.get('/', all);",
        ),
        ("routes/unused.js", "router.get('/health', f);"),
    ];
    assert_eq!(path(&files).unwrap(), "/api/books");
}

#[test]
fn fastapi_routers_add_their_prefixes_and_a_setting_is_looked_up() {
    let files = [
        (
            "app/main.py",
            "from app.api import api\napp = FastAPI()\napp.include_router(api, prefix=settings.API)",
        ),
        ("app/config.py", "class Config:\n    API: str = \"/v1\""),
        (
            "app/api/__init__.py",
            "from . import tools as t\napi = APIRouter()\napi.include_router(t.router)",
        ),
        (
            "app/api/tools.py",
            "router = APIRouter(prefix=\"/tools\")\n@router.get(\"/health-check/\")\ndef up():\n",
        ),
    ];
    assert_eq!(path(&files).unwrap(), "/v1/tools/health-check/");
    // With the prefix unknown, there is still the document that FastAPI serves.
    assert_eq!(path(&[files[0], files[2], files[3]]).unwrap(), "/openapi.json");
}

#[test]
fn a_flask_blueprint_is_followed_to_the_file_of_its_routes() {
    let files = [
        (
            "app/__init__.py",
            "def make():\n    app = Flask(__name__)\n    from app.shop import bp as shop\n    app.register_blueprint(shop, url_prefix='/shop')",
        ),
        ("app/shop/__init__.py", "bp = Blueprint('shop', __name__, url_prefix='/old')"),
        (
            "app/shop/routes.py",
            "from app.shop import bp\n@bp.route('/pay', methods=['POST'])\ndef pay():\n@bp.route('/cart')\ndef cart():\n",
        ),
    ];
    assert_eq!(path(&files).unwrap(), "/shop/cart");
}

#[test]
fn django_urls_are_followed_from_the_root_and_the_admin_is_the_last_choice() {
    let urls = "\"\"\"\n    path('', views.example),\n\"\"\"\nurlpatterns = [\n    path('admin/', admin.site.urls),\n    \
                path(\n        \"shop/\", include(\"shop.urls\")\n    ),\n]";
    let files = [
        ("site/settings.py", "ROOT_URLCONF = 'site.urls'"),
        ("site/urls.py", urls),
        (
            "shop/urls.py",
            "urlpatterns = [\n    path('<int:id>/', one),\n    path('books/', Books.as_view()),\n]",
        ),
    ];
    assert_eq!(path(&files).unwrap(), "/shop/books/");
    assert_eq!(path(&files[..2]).unwrap(), "/admin/login/");
}

#[test]
fn a_nest_route_has_its_prefix_version_and_controller() {
    let controller = "@Controller({ path: 'books', version: '2' })\nexport class Books {\n  @Get(':id')\n  one() {\n  }\n\n  \
                      @UseGuards(Auth)\n  @Get('drafts')\n  drafts() {\n  }\n\n  @Get()\n  all() {\n  }\n}";
    let with = |main| path(&[("src/main.ts", main), ("src/books.controller.ts", controller)]);
    assert_eq!(with("").unwrap(), "/books");
    assert_eq!(
        with("app.setGlobalPrefix('api');\napp.enableVersioning();").unwrap(),
        "/api/v2/books"
    );
    assert_eq!(with("app.setGlobalPrefix(prefix, { exclude: ['books'] });").unwrap(), "/books");
    assert_eq!(with("app.setGlobalPrefix(prefix);"), None);
}

#[test]
fn an_openapi_document_gives_a_path_that_needs_no_parameter_and_is_named() {
    let document = "openapi: 3.0.3\nservers: [{ url: 'https://shop.example/v1' }]\nsecurity: [{ key: [] }]\npaths:\n  \
                    /books/{id}: { get: {} }\n  /hits: { get: { security: [], parameters: [{ name: q, required: true }] } }\n  \
                    /orders: { get: {} }\n  /posts: { post: { security: [] } }\n  /genres: { get: { security: [] } }";
    assert_eq!(path(&[("docs/openapi.yaml", document)]).unwrap(), "/v1/genres");

    let swagger =
        r#"{ "swagger": "2.0", "basePath": "/api", "paths": { "/tags": { "get": {} } } }"#;
    assert_eq!(path(&[("swagger.json", swagger)]).unwrap(), "/api/tags");
    let sandbox = project(&[("Procfile", "web: ./shop"), ("swagger.json", swagger)]);
    sandbox.uat(&["init"]).exits(0).says("Found an OpenAPI document, at swagger.json");
    assert!(sandbox.read("uat.toml").contains("# The app's OpenAPI document is at swagger.json."));
}

#[test]
fn a_home_page_that_wants_a_login_is_followed_by_the_login_page() {
    for (guard, has_login) in [("@login_required\n", true), ("", false)] {
        let code = format!(
            "app = Flask(__name__)\n@app.route('/')\n{guard}def home():\n  pass\n@app.route('/login')\ndef enter():\n  pass\n"
        );
        let sandbox = project(&[("app.py", &code)]).file("Procfile", "web: ./shop");
        sandbox.uat(&["init"]).exits(0);
        let recipe = sandbox.read("recipes/smoke.toml");
        assert!(recipe.contains("\"GET /\""), "{recipe}");
        assert_eq!(recipe.contains("\"GET /login\""), has_login, "{recipe}");
    }
}

# Turns Clang's syntax tree of the public headers into a C program that prints one line for each
# fact that a compiled caller relies on. `reserved` is left out, because new fields come from it.
def print($text; $number): "printf(\"\($text) %lld\\n\", (long long)\($number));";

"#include <quern/dlpack.h>", "#include <quern/codec.h>", "#include <stdio.h>",
"int main(void) {",
(.inner[] | select(.name // "" | startswith("quern_")) | .name as $name
 | if .kind == "FunctionDecl" then
       "puts(\"\(if .inline then "inline" else "function" end) \($name): \(.type.qualType)\");"
   elif .kind == "TypedefDecl" then
       "puts(\"type \($name): \(.type.qualType)\");"
   elif .kind == "EnumDecl" then
       .inner[] | select(.kind == "EnumConstantDecl") | print("enum \($name): \(.name) ="; .name)
   elif .completeDefinition then
       print("struct \($name): size"; "sizeof(struct \($name))"),
       print("struct \($name): alignment"; "_Alignof(struct \($name))"),
       (.inner[] | select(.kind == "FieldDecl" and .name != "reserved")
        | print("struct \($name): \(.type.qualType) \(.name) at";
                "offsetof(struct \($name), \(.name))"))
   else empty end),
"}"

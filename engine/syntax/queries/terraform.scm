; A symbol's owner is the word or the type that comes before its name.
((block . (identifier) @owner . (string_lit (template_literal) @name)
   (body (attribute (identifier) @_source (expression (literal_value (string_lit (template_literal) @module)))))) @variable
 (#eq? @owner "module") (#eq? @_source "source"))
((block . (identifier) @owner . (string_lit (template_literal) @name) . (block_start) @body) @variable
 (#any-of? @owner "variable" "output" "module" "provider" "check"))
((block . (identifier) @_kind . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name)
   (block_start) @body) @variable
 (#eq? @_kind "resource"))
((block . (identifier) @distinct . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name)
   (block_start) @body) @variable
 (#any-of? @distinct "data" "ephemeral"))
((block . (identifier) @owner (body (attribute . (identifier) @name) @variable)) (#eq? @owner "locals"))

((block . (identifier) @_kind
   (body (attribute (identifier) @_source (expression (literal_value (string_lit (template_literal) @module) @cast)))))
 (#eq? @_kind "module") (#eq? @_source "source"))
; The arguments of a module set its variables.
((block . (identifier) @_kind
   (body (attribute (identifier) @_source (expression (literal_value (string_lit (template_literal) @module))))
         (attribute . (identifier) @initialised @key)))
 (#eq? @_kind "module") (#eq? @_source "source"))
((block . (identifier) @_kind
   (body (attribute . (identifier) @initialised @key)
         (attribute (identifier) @_source (expression (literal_value (string_lit (template_literal) @module))))))
 (#eq? @_kind "module") (#eq? @_source "source"))

(for_expr) @scope
(for_intro (identifier) @local)

(comment) @comment

[(variable_expr (identifier) @reference) (get_attr (identifier) @reference)]
; So do the lines of a .tfvars file.
(config_file (body (attribute . (identifier) @reference)))
(config_file (body (attribute . (identifier) @written)))

(formal_parameters (object_pattern [(shorthand_property_identifier_pattern) @name @key @local
                                    (pair_pattern key: (property_identifier) @key value: (identifier) @name @local)]) @pattern)
; include ecmascript

(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(method_definition name: (_) @name body: (_) @body) @method
(variable_declarator name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(field_definition property: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(pair key: [(property_identifier) (string)] @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(export_statement value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @function)
((assignment_expression left: (member_expression) @_l
  right: (function_expression name: (_) @name body: (_) @body)) @function
 (#eq? @_l "module.exports"))
((assignment_expression left: (member_expression) @exported
  right: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function
 (#eq? @exported "module.exports"))
((assignment_expression left: (member_expression object: (_) @exported property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
 (#any-of? @exported "exports" "module.exports"))
((assignment_expression left: (member_expression object: (_) @owner property: (_) @name) @_l
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
 (#not-eq? @_l "module.exports"))
(variable_declarator name: (identifier) @name value: (_)? @value) @variable
(field_definition property: (_) @name value: (_)? @value) @field
(class_heritage (_) @base)

(formal_parameters [(identifier) (object_pattern) (array_pattern)] @parameter)
(formal_parameters (assignment_pattern left: (_) @name) @parameter)
(formal_parameters (rest_pattern (_) @name) @parameter @rest)

; include jsx

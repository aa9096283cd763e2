(preproc_include path: (_) @module) @import

(preproc_function_def name: (_) @name value: (_)? @body) @macro
(preproc_params (identifier) @parameter)
(preproc_def name: (_) @name value: (_)) @variable

; A macro that opens a test, such as TEST(suite, name) { ... }
((function_definition declarator: (function_declarator declarator: (identifier) @name parameters: (_) @title)
                      body: (_) @body) @test
 (#match? @name "^[A-Z_]*TEST[A-Z_]*$"))
((function_definition type: (type_identifier) @name declarator: (parenthesized_declarator) @title body: (_) @body) @test
 (#match? @name "^[A-Z_]*TEST[A-Z_]*$"))
; A macro that opens a function, such as COMMAND(name) { ... }. The grammar takes only one argument there.
; mask ^(?:static )?(?![A-Z_]*TEST)[A-Z][A-Z0-9_]+\(\w+(,[^()\n]*)\)\s*\{
((function_definition type: (type_identifier) @_m declarator: (parenthesized_declarator (identifier) @name) body: (_) @body) @function @top
 (#match? @_m "^[A-Z][A-Z0-9_]+$") (#not-match? @_m "TEST"))
(function_definition type: (_) @type
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
               (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))]
  body: (_) @body) @function
(declaration type: (_) @type
  declarator: [(function_declarator declarator: (identifier) @name)
               (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @function @hidden

(type_definition type: [(struct_specifier !name body: (_) @body) (union_specifier !name body: (_) @body)]
                 . declarator: (type_identifier) @name) @class
(type_definition type: (enum_specifier !name body: (_) @body) . declarator: (type_identifier) @name) @enum
(struct_specifier name: (_) @name body: (_) @body) @class
(union_specifier name: (_) @name body: (_) @body) @class
(enum_specifier name: (_) @name body: (_) @body) @enum
(type_definition type: [(struct_specifier name: (_) @type) (union_specifier name: (_) @type) (enum_specifier name: (_) @type)
                        (type_identifier) @type (primitive_type) @type (sized_type_specifier) @type]
  declarator: [(type_identifier) @name (pointer_declarator declarator: (type_identifier) @name)
               (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (_) @name)))]) @alias
(enumerator name: (_) @name) @field
(field_declaration type: (_) @type
  declarator: [(field_identifier) @name (pointer_declarator declarator: (field_identifier) @name)
               (array_declarator declarator: (field_identifier) @name)
               (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (_) @name)))]) @field

(parameter_declaration type: (_) @type
  declarator: [(identifier) @name (_ declarator: (identifier) @name) (_ declarator: (_ declarator: (identifier) @name))
               (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (_) @name)))]) @parameter
(parameter_declaration declarator: (function_declarator parameters: (_) @closure))
(declaration type: (_) @type
  declarator: [(identifier) @name (pointer_declarator declarator: (identifier) @name)
               (array_declarator declarator: (identifier) @name)
               (function_declarator declarator: (parenthesized_declarator (pointer_declarator declarator: (_) @name)))
               (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)
                                             (_ declarator: (_ declarator: (identifier) @name))]
                                value: (_) @value)]) @variable

(compound_statement) @scope

(call_expression function: (_) @callee arguments: (_) @arguments) @call
(cast_expression type: (_) @type) @cast

(comment) @comment

[(if_statement) (for_statement) (while_statement) (do_statement) (case_statement) (conditional_expression)] @branch
(binary_expression operator: ["&&" "||"] @branch)

(identifier) @reference
(type_identifier) @reference @typed
(field_expression field: (field_identifier) @reference)
(preproc_arg) @words
(declaration type: (_) @type declarator: (init_declarator
  value: (initializer_list (initializer_pair designator: (field_designator (_) @initialised @key) value: (_) @stored))))
(declaration type: (_) @type declarator: (init_declarator declarator: (array_declarator) value: (initializer_list
  (initializer_list (initializer_pair designator: (field_designator (_) @initialised @key) value: (_) @stored)))))
[(assignment_expression left: (_) @written) (update_expression argument: (_) @written)]
(assignment_expression left: (_) @store right: [(identifier) (pointer_expression)] @stored)

; Without a semicolon before it, a generic call signature is taken for type arguments, and the rest of the file is lost.
; separate ^(?![ \t]*(?://|/?\*)).*[>\w\])]\r?\n(?:[ \t]*(?:(?://|/?\*).*)?\r?\n)*+[ \t]*( )<(?=\r?\n|\w+(?: extends |, | = |>\())
; The grammar does not know a type parameter's variance.
; mask [<,]\s*((?:in |out ){1,2})(?=[A-Z]\w*\s*(?:[,>=]|extends ))

(required_parameter pattern: (object_pattern [(shorthand_property_identifier_pattern) @name @key @local
                             (object_assignment_pattern left: (shorthand_property_identifier_pattern) @name @key @local)
                             (pair_pattern key: (property_identifier) @key value: (identifier) @name @local)]) @pattern)
; include ecmascript

(function_declaration name: (_) @name return_type: (_)? @type body: (_) @body) @function
(generator_function_declaration name: (_) @name return_type: (_)? @type body: (_) @body) @function
(method_definition name: (_) @name return_type: (_)? @type body: (_) @body) @method
(variable_declarator name: (identifier) @name
  value: [(arrow_function return_type: (_)? @type body: (_) @body) (function_expression return_type: (_)? @type body: (_) @body)]) @function
(public_field_definition name: (_) @name
  value: [(arrow_function return_type: (_)? @type body: (_) @body) (function_expression return_type: (_)? @type body: (_) @body)]) @method
(pair key: [(property_identifier) (string)] @name
  value: [(arrow_function return_type: (_)? @type body: (_) @body) (function_expression return_type: (_)? @type body: (_) @body)]) @method
(export_statement value: [(arrow_function return_type: (_)? @type body: (_) @body) (function_expression return_type: (_)? @type body: (_) @body)] @function)
((assignment_expression left: (member_expression) @_l
  right: (function_expression name: (_) @name body: (_) @body)) @function
 (#eq? @_l "module.exports"))
((assignment_expression left: (member_expression) @exported
  right: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function
 (#eq? @exported "module.exports"))
((assignment_expression left: (member_expression object: (_) @exported property: (_) @name)
  right: [(arrow_function return_type: (_)? @type body: (_) @body) (function_expression return_type: (_)? @type body: (_) @body)]) @function
 (#any-of? @exported "exports" "module.exports"))
((assignment_expression left: (member_expression object: (_) @owner property: (_) @name @assigned) @_l
  right: [(arrow_function return_type: (_)? @type body: (_) @body) (function_expression return_type: (_)? @type body: (_) @body)]) @method
 (#not-eq? @_l "module.exports"))
(variable_declarator name: (identifier) @name type: (_)? @type value: (_)? @value) @variable
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @field

(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_body [(property_identifier) @name (enum_assignment name: (_) @name)] @field)
(type_alias_declaration name: (_) @name value: (_) @type) @alias
(internal_module name: (_) @name body: (_) @body) @namespace
(module name: (_) @name body: (_) @body) @namespace
(function_signature name: (_) @name return_type: (_)? @type) @function @signature
(method_signature name: (_) @name return_type: (_)? @type) @method @signature
(abstract_method_signature name: (_) @name return_type: (_)? @type) @method @signature
(interface_body (call_signature return_type: (_)? @type) @method @signature @invoked)
(object_type (call_signature return_type: (_)? @type) @method @signature @invoked) @aliased
(interface_body (property_signature name: (_) @name type: (_)? @type) @field)
(object_type (property_signature name: (_) @name type: (_)? @type) @field @aliased)
(variable_declarator value: [(as_expression . (object (pair key: (property_identifier) @name value: (_) @value) @entry))
                             (satisfies_expression . (object (pair key: (property_identifier) @name value: (_) @value) @entry))])
(infer_type . (type_identifier) @type_parameter)
(type_parameter name: (_) @name constraint: (constraint (_) @type)? value: (default_type (_) @fallback)?) @type_parameter
(extends_clause) @base
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(export_statement value: [(as_expression . [(identifier) (call_expression)] @value) (satisfies_expression . [(identifier) (call_expression)] @value)]) @export
(import_require_clause (identifier) @as source: (_) @module) @import

(required_parameter pattern: (this) @name @receiver) @parameter
(required_parameter pattern: (rest_pattern (_) @name) @rest type: (_)? @spread) @parameter
(required_parameter pattern: [(identifier) (object_pattern) (array_pattern)] @name type: (_)? @type) @parameter
(optional_parameter pattern: (_) @name type: (_)? @type) @parameter
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_) @type) @attribute

; A function or an object literal takes its type from its place.
(arguments (object) @expected) @arguments
(variable_declarator type: (_) @type value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (object) (array)] @expected)
(public_field_definition type: (_) @type value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (object) (array)] @expected)
(satisfies_expression . (object) @expected (_) @type)
(assignment_expression left: (member_expression) @value right: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (object)] @expected)
(return_statement [(arrow_function body: (_) @body) (function_expression body: (_) @body) (object)] @expected @returned)
(arrow_function body: [(arrow_function body: (_) @body) @expected (parenthesized_expression (object) @expected)]) @returned
(object [(pair key: (property_identifier) @key value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (object) (array)] @expected)
         (method_definition name: (property_identifier) @key body: (_) @body) @expected]) @within
(array [(arrow_function body: (_) @body) (function_expression body: (_) @body) (object)] @expected @element) @within
((lookup_type . (_) @type (literal_type (string (string_fragment) @member @key))) (#match? @key "^[A-Za-z_$][A-Za-z0-9_$]*$"))
[(function_type) (constructor_type) (construct_signature)] @closure

((as_expression (_) (_) @type) @cast (#not-eq? @type "const"))
(satisfies_expression . (_) @value) @cast
((call_expression function: (member_expression property: (_) @_f) arguments: (arguments . (arrow_function return_type: (_) @each))) @cast
 (#eq? @_f "map"))
(new_expression constructor: (identifier) @type type_arguments: (_) @generic) @cast

((call_expression function: (identifier) @guard arguments: (arguments . (identifier) @name .)) @narrowing (#match? @guard "^is[A-Z]"))
(binary_expression left: (member_expression object: (identifier) @name property: (_) @key)
                   operator: ["===" "==" "!==" @negated "!=" @negated] right: (string) @value) @narrowing
(switch_statement value: (parenthesized_expression (member_expression object: (identifier) @name property: (_) @key))
                  body: (switch_body (switch_case value: (string) @value) @narrowing))

(type_identifier) @reference @typed
[(index_signature name: (_) @label) (mapped_type_clause name: (_) @label)]
(variable_declarator type: (_) @type value: (object (pair key: (property_identifier) @initialised @key value: (_) @stored)))

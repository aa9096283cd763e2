; Without a semicolon before it, a generic call signature is taken for type arguments, and the rest of the file is lost.
; separate ^(?![ \t]*(?://|/?\*)).*[>\w\])]\r?\n(?:[ \t]*(?:(?://|/?\*).*)?\r?\n)*+[ \t]*( )<(?=\r?\n|\w+(?: extends |, | = |>\())

(required_parameter pattern: (object_pattern [(shorthand_property_identifier_pattern) @name @key @local
                             (object_assignment_pattern left: (shorthand_property_identifier_pattern) @name @key @local)
                             (pair_pattern key: (property_identifier) @key value: (identifier) @name @local)])
   type: (_) @type)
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
((assignment_expression left: (member_expression object: (_) @owner property: (_) @name) @_l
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
(interface_body (property_signature name: (_) @name type: (_)? @type) @field)
(object_type (property_signature name: (_) @name type: (_)? @type) @field @aliased)
(variable_declarator value: [(as_expression . (object (pair key: (property_identifier) @name value: (_) @value) @entry))
                             (satisfies_expression . (object (pair key: (property_identifier) @name value: (_) @value) @entry))])
(type_parameter name: (_) @name constraint: (constraint (_) @type)?) @type_parameter
(extends_clause) @base
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
(import_require_clause (identifier) @as source: (_) @module) @import

(required_parameter pattern: (this) @name @receiver) @parameter
(required_parameter pattern: (rest_pattern (_) @name) @rest) @parameter
(required_parameter pattern: (_) @name type: (_)? @type) @parameter
(optional_parameter pattern: (_) @name type: (_)? @type) @parameter
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_) @type) @attribute
(variable_declarator type: (_) @type value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @callback)
(assignment_expression left: (member_expression) @value right: (arrow_function body: (_) @body) @callback)
[(function_type) (constructor_type) (construct_signature)] @closure

((as_expression (_) (_) @type) @cast (#not-eq? @type "const"))
(satisfies_expression . (_) @value) @cast

(type_identifier) @reference @typed
[(index_signature name: (_) @label) (mapped_type_clause name: (_) @label) (infer_type . (type_identifier) @label)]
(variable_declarator type: (_) @type value: (object (pair key: (property_identifier) @initialised @key value: (_) @stored)))

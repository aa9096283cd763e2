; mask ^(?:class|struct) ([A-Z][A-Z0-9_]+) \w+\s*(?:final\b|:|\{)
; include c

(namespace_definition name: (_) @name body: (_) @body) @namespace
(using_declaration "namespace") @use @all
(using_declaration "using" . (qualified_identifier)) @use
(template_declaration "template" @prefix)

(class_specifier name: (_) @name body: (_) @body) @class @closed
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(field_declaration_list (access_specifier) @section)
(alias_declaration name: (_) @name type: (_) @type) @alias

; A qualified name is split into the owner and the name.
(function_definition type: (_)? @type
  declarator: [(function_declarator declarator: (_) @name)
               (reference_declarator (function_declarator declarator: (_) @name))
               (pointer_declarator declarator: (function_declarator declarator: (_) @name))]
  body: (_) @body) @function @qualified
(field_declaration type: (_) @type
  declarator: [(function_declarator declarator: (field_identifier) @name)
               (_ (function_declarator declarator: (field_identifier) @name))]
  default_value: (_)) @method
(field_declaration type: (_) @type
  declarator: [(function_declarator declarator: (field_identifier) @name)
               (_ (function_declarator declarator: (field_identifier) @name))]) @method @hidden
(field_declaration type: (_) @type declarator: (reference_declarator (field_identifier) @name)) @field

(parameter_declaration type: (_) @type declarator: (reference_declarator (identifier) @name)) @parameter
((parameter_declaration type: (_) @type !declarator) @parameter (#not-eq? @type "void"))
(parameter_declaration type: (_) @type declarator: [(abstract_pointer_declarator) (abstract_reference_declarator)]) @parameter
(optional_parameter_declaration type: (_) @type declarator: [(identifier) @name (_ (identifier) @name)]) @parameter
[(variadic_parameter_declaration) @parameter @rest (parameter_list "..." @parameter @rest)]
(declaration type: (_) @type
  declarator: (init_declarator declarator: (reference_declarator (identifier) @name) value: (_) @value)) @variable
(for_range_loop type: (_) @type declarator: [(identifier) @name (_ (identifier) @name)] @local right: (_) @iterable)

(lambda_expression) @closure

(new_expression type: (_) @callee arguments: (_)? @arguments) @new
(compound_literal_expression type: [(type_identifier) (qualified_identifier) (template_type)] @callee value: (_) @arguments) @new
(declaration type: [(type_identifier) (qualified_identifier) (template_type)] @callee
             declarator: (init_declarator value: (argument_list) @arguments) @new)
((call_expression function: [(template_function name: (_) @_f arguments: (template_argument_list . (_) @type))
                             (qualified_identifier name: (template_function name: (_) @_f arguments: (template_argument_list . (_) @type)))]) @cast
 (#match? @_f "_cast$|^make_(unique|shared)$"))

[(for_range_loop) (catch_clause)] @branch

[(namespace_identifier) (this)] @reference
(field_initializer . (field_identifier) @reference)
(field_initializer . (field_identifier) @written)
(throw_statement (call_expression function: (_) @raised))
(catch_clause parameters: (parameter_list (parameter_declaration type: (_) @caught)))

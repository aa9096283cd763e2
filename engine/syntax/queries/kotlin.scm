; The grammar loses a whole class to a guard in a `when` branch, or to an annotated accessor.
; mask ^[ \t]*(?:!?is [\w.<>*?, ]{1,80}?|else)( if .{1,200}?) ->
; mask ^[ \t]*(@[\w.]+(?:\(.*\))?)\n[ \t]*[gs]et\(
; It also takes these names for keywords.
; rename ^[ \t]*wher(e)(?=\??\.| = )
; rename [)}] ge(t)(?= [\w(])

(package_header (qualified_identifier) @package)
(import (qualified_identifier)) @use

(class_declaration "interface" name: (_) @name (class_body)? @body) @interface
(class_declaration name: (_) @name (enum_class_body) @body) @enum
(class_declaration name: (_) @name (class_body)? @body) @class
(object_declaration name: (_) @name (class_body)? @body) @class
(object_literal (delegation_specifiers . (delegation_specifier) @name) (class_body) @class @body @anonymous)
(companion_object "companion" @name
  (delegation_specifiers . (delegation_specifier [(user_type) @type (_ . (user_type) @type)]) @field @hidden))
(enum_entry . (identifier) @name) @field
(type_alias type: (_) @name (_) @type .) @alias
(function_declaration
  [(user_type) (nullable_type)]? @owner name: (_) @name (function_value_parameters)
  [(user_type) (nullable_type) (function_type)]? @type (function_body)? @body) @function
(secondary_constructor "constructor" @name (block)? @body) @constructor
(property_declaration (variable_declaration (identifier) @name [(user_type) (nullable_type)] @type)) @variable
(property_declaration (variable_declaration (identifier) @name) "=" . (_) @value) @variable
(property_declaration (variable_declaration (identifier) @name) (getter (function_body "=" . (_) @value))) @variable
((property_declaration (variable_declaration (identifier) @name)
   (property_delegate (call_expression . (identifier) @_f (annotated_lambda (lambda_literal . (_) @value .))))) @variable
 (#eq? @_f "lazy"))
(property_declaration (variable_declaration (identifier) @name)) @variable
(class_parameter ["val" "var"] (identifier) @name . (_) @type) @field
(type_parameter (identifier) @name (user_type)? @type) @type_parameter
(class_declaration (delegation_specifiers (delegation_specifier [(user_type) @base (_ . (user_type) @base)])))
(object_declaration (delegation_specifiers (delegation_specifier [(user_type) @base (_ . (user_type) @base)])))

(function_value_parameters (parameter (identifier) @name . (_) @type) @parameter . "=" @optional)
((function_value_parameters (parameter_modifiers) @rest . (parameter . (identifier) @name . (_) @type) @parameter)
 (#eq? @rest "vararg"))
(function_value_parameters (parameter (identifier) @name . (_) @type) @parameter)
(class_parameter (identifier) @name . (_) @type) @local
(lambda_parameters (variable_declaration (identifier) @name (user_type)? @type) @parameter)
(for_statement (variable_declaration (identifier) @name @local) . (_) @iterable)
(multi_variable_declaration (variable_declaration (identifier) @local))
(catch_block (identifier) @name @local . (user_type) @type)

[(lambda_literal) (anonymous_function) (getter) (setter) (anonymous_initializer)] @closure
(block) @scope

(call_expression . (_) @callee (value_arguments) @arguments (annotated_lambda)? @trailing) @call
(call_expression . [(identifier) (navigation_expression)] @callee . (type_arguments)? . (annotated_lambda) @trailing) @call
(call_expression . (call_expression) @value . (annotated_lambda)) @cast
(infix_expression . (_) . (identifier) @callee . (_) @trailing) @call
((callable_reference . "::" (identifier) @callee @never_local) @call @passed)
(delegation_specifier (constructor_invocation (user_type) @callee (value_arguments) @arguments) @new)
(object_literal "object" @key
  (delegation_specifiers . (delegation_specifier [(user_type) @type (_ . (user_type) @type)]))) @cast
(as_expression right: (_) @type) @cast
(function_body "=" . (_) @return)

[(line_comment) (block_comment)] @comment
(annotation) @decorator

[(if_expression) (for_statement) (while_statement) (do_while_statement) (when_entry) (catch_block)] @branch
(binary_expression operator: ["&&" "||" "?:"] @branch)

[(identifier) (this_expression)] @reference
(user_type (identifier) @typed)
(call_expression . (_) @value @constructed (value_arguments (value_argument . (identifier) @initialised @key . "=")))
(value_argument . (identifier) @label . "=")
(assignment left: (_) @written)
(throw_expression (call_expression . (_) @raised))
(catch_block (user_type (identifier) @caught .))
